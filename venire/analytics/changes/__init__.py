"""What has happened to a study's ratings since a cursor."""
