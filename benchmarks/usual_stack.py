"""The usual stack: sentence-transformers, Chroma's top 20 and a CrossEncoder, a paragraph a chunk.

It runs in an environment of its own: usual_stack.py DATABASE index VAULT QUESTION | ask QUESTION | warm
"""

import json
import sys
import time
from pathlib import Path

import chromadb
from sentence_transformers import CrossEncoder, SentenceTransformer

database, command, *arguments = sys.argv[1:]
client = chromadb.PersistentClient(database, chromadb.Settings(anonymized_telemetry=False))
collection = client.get_or_create_collection("notes", metadata={"hnsw:space": "cosine"})
embedder = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
reranker = CrossEncoder("cross-encoder/ms-marco-MiniLM-L6-v2")


def ask(question: str) -> str:
    found = collection.query(embedder.encode([question]), n_results=20)["documents"][0]
    return found[reranker.predict([(question, text) for text in found]).argmax()]


if command == "index":
    texts = (file.read_text(encoding="utf-8") for file in sorted(Path(arguments[0]).rglob("*.md")))
    chunks = [paragraph for text in texts for paragraph in text.split("\n\n") if paragraph.strip()]
    for start in range(0, len(chunks), 4000):
        batch = chunks[start : start + 4000]
        collection.add([str(start + at) for at in range(len(batch))], embedder.encode(batch), documents=batch)
if command == "warm":
    ask("load every model")
    times = []
    for question in json.load(sys.stdin):
        started = time.perf_counter()
        ask(question)
        times.append(1000 * (time.perf_counter() - started))
    print(json.dumps(times))
else:
    print(ask(arguments[-1]))
