"""Of the question's words that a reading leaves unused: the more they could mean, the more they count against it."""

import math
from collections import defaultdict

from second_brain.querying.parsing.asked import Asked
from second_brain.querying.parsing.features.grounding import Features, Grounding
from second_brain.querying.parsing.links import Used

FOLLOW_UP_UNUSED = "follow-up unused"


def of_unused(grounding: Grounding, used: Used) -> Features:
    features = defaultdict[str, float](float)
    asked, on_topic, total, left = grounding.asked, grounding.links.on_topic, 0.0, 0.0
    for at, word in enumerate(asked.words):
        if not word.weight and at not in grounding.cue_words:
            continue
        unused = 1 - used.get(at, 0)
        total += word.weight
        if not unused:
            continue
        if at in grounding.cue_words:
            for cue in (cue for cue, places in asked.cues.items() if at in places):
                features[f"unused cue {cue}"] = unused
            features["unused cue that is a value"] += max(grounding.values.get(at, 0) - 1 + unused, 0)
            continue
        left += unused
        features["unused old" if word.old else "unused"] += unused
        features[f"unused word {word.stem}"] = unused
        features["unused off topic"] += min(unused, 1 - on_topic.get(at, 0)) ** 2
        features["unused value"] += max(grounding.values.get(at, 0) - 1 + unused, 0)
        features["unused column"] += unused * (at in grounding.column_words)
        features["unused name"] += unused * word.is_name
        features["unused number"] += unused * (word.number is not None)
        features["unused unknown"] += unused * (word.text in grounding.clues.unknown)
        features["unused after a preposition"] += unused * _follows_a_preposition(asked, at)
        features["unused period"] = max(features["unused period"], unused * (at in asked.period_at))
    # A follow-up is asked for the sake of its own words.
    own = [at for at, word in enumerate(asked.words) if word.weight and not word.old]
    if len(asked.turns) > 1 and own:
        features[FOLLOW_UP_UNUSED] = 1 - max(used.get(at, 0) for at in own)
    features["unused none"] = left < 0.3
    features["unused share"] = left / max(total, 1)
    features["unused any"] = min(left, 1)
    features["unused root"] = math.sqrt(left)
    return features


def _follows_a_preposition(asked: Asked, at: int) -> bool:
    before = [word.text for word in asked.words[max(at - 2, 0) : at] if word.text not in ("the", "my", "our", "a")]
    return bool(before) and before[-1] in ("on", "at", "for", "in", "with", "from", "to", "of", "by", "s")
