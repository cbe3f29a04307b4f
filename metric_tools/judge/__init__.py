"""The remote judges: Gemini, and any OpenAI-compatible server."""
