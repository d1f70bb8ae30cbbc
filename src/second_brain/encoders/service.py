"""The models that judge passages once they are found."""

from second_brain.encoders.reader import ENGLISH_READER, Reader
from second_brain.encoders.reranker import ENGLISH_RERANKER, Reranker
from second_brain.errors import ModelUnavailableError
from second_brain.language.terms import ENGLISH


class RerankService:
    """Rerankers and a reader, any of which may be absent. The English ones are kept to English."""

    def __init__(self, reranker: Reranker | None, reader: Reader | None, multilingual: Reranker | None = None) -> None:
        self.reranker = reranker
        self.reader = reader
        self.multilingual = multilingual

    def reranker_for(self, language: str) -> Reranker | None:
        fits = self.reranker and (language == ENGLISH or self.reranker.name != ENGLISH_RERANKER)
        return self.reranker if fits else self.multilingual

    def reader_for(self, language: str) -> Reader | None:
        fits = self.reader and (language == ENGLISH or self.reader.name != ENGLISH_READER)
        return self.reader if fits else None

    def fetch(self, language: str | None) -> list[str]:
        """Get the models now, so that the first question need not wait. Gives what could not be had."""
        notices = []
        for model in filter(None, [self.reranker_for(language), self.reader_for(language)] if language else []):
            try:
                model.fetch()
            except ModelUnavailableError as error:
                notices.append(f"Answers will be checked less well, because {error}.")
        return notices
