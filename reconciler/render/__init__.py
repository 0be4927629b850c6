"""Plans as text, JSON, Markdown and Mermaid. Each is a function that returns a string."""
