"""Where data lives: files, frames and databases, each opened as a grid."""
