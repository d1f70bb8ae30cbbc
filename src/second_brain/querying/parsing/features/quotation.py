"""Of the quotation, which competes with the readings."""

from second_brain.querying.parsing.asked import Asked
from second_brain.querying.parsing.clues import Clues
from second_brain.querying.parsing.features.grounding import Features


def of_quotation(asked: Asked, clues: Clues) -> Features:
    quote = clues.quotation
    has, name = quote.stems, f"quote {quote.kind}"
    lacking = sum(word.weight for word in asked.words if word.stem not in has)
    odds = max(min(quote.log_odds, 4), -4) / 2
    features = {"quote": 1, "quote odds": odds, name: 1, f"{name} odds": odds, f"{name} lacks": min(lacking, 4) / 2}
    features |= {f"quote {quote.kind == 'prose'} cue {cue}": 1 for cue in asked.cues}
    return features | {f"{name} period": bool(asked.periods)}
