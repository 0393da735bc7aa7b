"""Made-up data: rendered scenes, degraded views and projected speckle."""
