"""GlobalPointer and what it needs to read characters, for any task that scores spans."""
