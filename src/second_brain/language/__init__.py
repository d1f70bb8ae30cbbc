"""Words, sentences, languages and dates, read the same way in notes and in questions."""
