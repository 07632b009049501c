"""Clusters, reweighting and forecasts."""
