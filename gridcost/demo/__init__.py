"""The sample grid of `gridcost up --demo`. `site` reaches it by dotted name alone."""
