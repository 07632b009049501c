"""What a search ranks by. Each objective fills in the walk's hooks."""
