"""The study of LLMs4OL: how well each prompt template does on each language model."""
