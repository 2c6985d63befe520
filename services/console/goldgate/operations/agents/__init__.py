"""The operations that improve an agent: observing and scoring its conversations, and learning from them."""
