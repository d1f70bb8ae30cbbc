"""A council's decision as a note, and how it stands to those that were saved before."""

from collections.abc import Callable, Mapping
from hashlib import sha256

from second_brain.contracts import SavedNote
from second_brain.contracts.council import ConversationSession
from second_brain.council.display import note_markdown
from second_brain.index.decisions import SUPERSEDES, name_of
from second_brain.indexing.inbox import checked_title
from second_brain.querying.note_tables import NoteTables

TAG = "council"
_DIGEST = "decision"


def save_decision(
    session: ConversationSession, tables: NoteTables, write: Callable[[str, str, Mapping[str, object]], SavedNote]
) -> SavedNote:
    """`write` takes text, title and properties. It is not called if this is the latest saved on its request."""
    text = note_markdown(session)
    title, digest = checked_title(text, session.request), sha256(text.encode()).hexdigest()[:12]
    with tables.opened() as snapshot:
        snapshot.fill("tags", "properties")
        tagged = [path for (path,) in snapshot.db.execute("SELECT path FROM tags WHERE tag = ?", (TAG,))]
        notes = {path: note for path in tagged if (note := snapshot.notes[path]).generated}
        earlier = [path for path, note in notes.items() if note.title.casefold() == title.casefold()]
        rows = snapshot.db.execute("SELECT path, key, value FROM properties WHERE key IN (?, ?)", (_DIGEST, SUPERSEDES))
        properties = {(path, key, value) for path, key, value in rows if path in earlier}
    replaced = {value for _, key, value in properties if key == SUPERSEDES}
    for path in earlier:
        if (path, _DIGEST, digest) in properties and name_of(path) not in replaced:
            return SavedNote(path=path, title=title)
    return write(text, title, {_DIGEST: digest, SUPERSEDES: [f"[[{name_of(path)}]]" for path in earlier]})
