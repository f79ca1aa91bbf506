"""The book: executed notebooks and prose pages, compiled by Jupyter Book."""
