"""What a judge may be shown beside the item: demonstrations, and passages from notes."""
