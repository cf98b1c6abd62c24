"""The output of `glassnet monitor`: a page and metrics.json."""
