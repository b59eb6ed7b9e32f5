"""Categories that grow out of what annotators wrote."""
