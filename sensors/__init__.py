"""The deployment's own sensors and alerts. The gate brings its retraining sensor itself."""
