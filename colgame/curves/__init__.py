"""The measured result and its file: all that measurement and game share."""
