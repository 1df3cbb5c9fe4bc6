"""The index in the database: FTS5 on SQLite, a tsvector on PostgreSQL."""

import json
from dataclasses import dataclass
from typing import Any

from django.db import transaction

from core import db
from core.db import batches
from documents import claims
from documents.index import entries, scopes, words
from documents.index.entries import Entry
from documents.index.filters import MOST_FOUND, Filter
from documents.models import IndexedMail
from queues.jobs import Claim

_PAGES_PER_MERGE = 200
_DELETE_OLD = "INSERT INTO documents_words (documents_words, rowid, words) VALUES ('delete', old.id, old.words);"
_INSERT_NEW = "INSERT INTO documents_words (rowid, words) VALUES (new.id, new.words);"
_ON_SQLITE = (
    "CREATE VIRTUAL TABLE IF NOT EXISTS documents_words USING fts5"
    "(words, content = documents_indexedmail, content_rowid = id, tokenize = ascii, detail = none)",
    *(
        f"CREATE TRIGGER IF NOT EXISTS words_on_{verb} AFTER {verb} ON documents_indexedmail BEGIN {steps} END"
        for verb, steps in (("insert", _INSERT_NEW), ("delete", _DELETE_OLD), ("update", _DELETE_OLD + _INSERT_NEW))
    ),
)
_ON_POSTGRES = (
    "ALTER TABLE documents_indexedmail ADD COLUMN IF NOT EXISTS lexemes tsvector"
    " GENERATED ALWAYS AS (array_to_tsvector(string_to_array(words, ' '))) STORED",
    "CREATE INDEX IF NOT EXISTS mail_by_words ON documents_indexedmail USING gin (lexemes)",
)


def add_full_text_index(**_: object) -> None:
    """After every migration: no model can express it, and SQLite loses a table's triggers when that is altered."""
    for statement in _ON_POSTGRES if db.is_postgres() else _ON_SQLITE:
        db.execute(statement)


def drop_deleted_words() -> None:
    """FTS5 keeps a deleted row's words until its segments are merged. This merges them all, in short transactions."""
    pages = -_PAGES_PER_MERGE  # a negative number starts a merge of every segment, and a positive one continues it
    while not db.is_postgres():
        with transaction.atomic():
            [(before,)] = db.query("SELECT total_changes()")
            db.execute("INSERT INTO documents_words (documents_words, rank) VALUES ('merge', ?)", [pages])
            if db.query("SELECT total_changes()")[0][0] - before < 2:  # FTS5's sign that nothing was left to do
                return
        pages = _PAGES_PER_MERGE
        batches.pause()


@dataclass(frozen=True, slots=True)
class DatabaseStore:
    #: The claim under which writes are made. Searches need none.
    job: Claim | None = None

    def get(self, account_id: str, path: str, message_id: str) -> Entry | None:
        row = IndexedMail.objects.filter(scope=scopes.of(account_id, path, message_id))
        entry: Entry | None = row.values_list("entry", flat=True).first()
        return entry

    def put(self, entry: Entry) -> None:
        assert self.job
        fields = {"account": entry["account"], "version": entry["version"], "entry": entry}
        fields |= entries.numbers_of(entry) | {"words": " ".join(entries.words_of(entry))}
        with claims.holding(self.job):
            IndexedMail.objects.update_or_create(fields, scope=entries.scope_of(entry))

    def remove(self, account_id: str, scope: str, before: str) -> int:
        assert self.job
        within = {"scope": scope} if scopes.is_message(scope) else {"account": account_id, "scope__startswith": scope}
        with claims.holding(self.job):
            return IndexedMail.objects.filter(version__lt=before, **within).delete()[0]

    def search(self, wanted: Filter, start: int, size: int) -> tuple[int, list[Entry]]:
        condition, values = _condition(wanted)
        matching = f"SELECT id FROM documents_indexedmail WHERE {condition}"
        [(total,)] = db.query(f"SELECT count(*) FROM ({matching} LIMIT {MOST_FOUND}) found", values)
        # Only the page's entries are read, not all that had to be sorted.
        order = "ORDER BY date DESC, scope"
        rows = db.query(
            f"SELECT entry FROM documents_indexedmail WHERE id IN ({matching} {order} LIMIT ? OFFSET ?) {order}",
            [*values, size, start],
        )
        return total, [json.loads(entry) for (entry,) in rows]


def _condition(wanted: Filter) -> tuple[str, list[Any]]:
    if db.is_postgres():
        parts, spell, (both, either, but) = ["lexemes @@ ?::tsquery"], _as_lexeme, (" & ", " | ", " & !")
    else:
        parts = ["id IN (SELECT rowid FROM documents_words WHERE documents_words MATCH ?)"]
        spell, (both, either, but) = _as_phrase, (" AND ", " OR ", " NOT ")
    query = both.join(f"({either.join(map(spell, choice))})" for choice in wanted.needs)
    values: list[Any] = [f"({query}){but}({either.join(map(spell, wanted.lacks))})" if wanted.lacks else query]
    for number, spans in wanted.ranges:
        parts.append(f"({' OR '.join([f'{number} BETWEEN ? AND ?'] * len(spans))})")
        values += [end for span in spans for end in span]
    return " AND ".join(parts), values


def _as_lexeme(word: str) -> str:
    return f"'{word[:-1]}':*" if word.endswith(words.PREFIX_WILDCARD) else f"'{word}'"


def _as_phrase(word: str) -> str:
    return f'"{word[:-1]}"*' if word.endswith(words.PREFIX_WILDCARD) else f'"{word}"'
