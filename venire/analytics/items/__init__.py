"""Looking through a study item by item."""
