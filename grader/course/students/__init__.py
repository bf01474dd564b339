"""What a student may see and do. Until the TA publishes, no private result reaches it."""
