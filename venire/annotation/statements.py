"""The SQL that a whole crowd runs at once. Whatever is rarer uses the ORM.

Each statement reads a few rows through an index, however many items and ratings the study has.
"""

from venire.annotation.models import (
    Annotator,
    Assignment,
    FormVersion,
    Item,
    PanelIdentity,
    Pool,
    Study,
)
from venire.annotation.sql import Columns, Select, Statement

MAX_WINDOW = 50

_POOL = [Columns(Pool), Columns(Study, ["id", "name", "state", "spec_json", "erasure_key"])]

POOL_BY_ENTRY_KEY = Select(
    _POOL,
    """
    FROM annotation_pool pool JOIN annotation_study study ON study.id = pool.study_id
    WHERE pool.entry_key = :entry_key
    """,
)

ANNOTATOR_BY_SECRET = Select(
    [Columns(Annotator), *_POOL],
    """
    FROM annotation_annotator annotator
    JOIN annotation_pool pool ON pool.id = annotator.pool_id
    JOIN annotation_study study ON study.id = pool.study_id
    WHERE annotator.secret = :secret
    """,
)

OWN_ASSIGNMENT = Select(
    [Columns(Assignment), Columns(FormVersion)],
    """
    FROM annotation_assignment assignment
    JOIN annotation_formversion formversion ON formversion.id = assignment.form_version_id
    WHERE assignment.id = :assignment AND assignment.annotator_id = :annotator
    """,
)

_ITEM_AND_FORM = [
    Columns(Item, ["id", "study", "name", "texts", "images_json"]),
    Columns(FormVersion),
]
_OF_SLOT = """
    FROM annotation_slot slot JOIN annotation_item item ON item.id = slot.item_id
    JOIN annotation_formversion formversion ON formversion.study_id = item.study_id
    WHERE slot.id = :slot
"""

ITEM_AND_CURRENT_FORM = Select(_ITEM_AND_FORM, f"{_OF_SLOT} ORDER BY number DESC LIMIT 1")

# No row if the slot is full, or someone else is taking a place in it this instant.
LOCK_OPEN_SLOT = Select(
    _ITEM_AND_FORM,
    f"""
    {_OF_SLOT} AND free > 0 ORDER BY number DESC LIMIT 1
    FOR NO KEY UPDATE OF slot SKIP LOCKED -- PostgreSQL
    """,
)

TAKE_PLACE = Statement("UPDATE annotation_slot SET free = free - 1 WHERE id = :slot")

COUNTERS = (
    "screens_given",
    "items_given",
    "checks_given",
    "screens_answered",
    "rated_count",
    "skipped_count",
    "window_start",
    "active_at",
)
ANNOTATOR_STATE = Columns(Annotator, [*COUNTERS, "outcome", "finished_at", "excluded_at"])

# It also sets how the rest of the transaction is planned, which saves a round trip. A plan is made
# once and kept, so it must walk an index even if the table was empty then. A bitmap scan will not
# do, because it reads past every LIMIT, and through all the dead rows that leases leave. A scan
# that cannot be avoided then looks costly enough to compile, so that is switched off too.
LOCK_STUDY_AND_ANNOTATOR = Statement(
    f"""
    SELECT {ANNOTATOR_STATE} FROM annotation_annotator annotator WHERE id = :annotator
    AND set_config('enable_seqscan', 'off', TRUE) IS NOT NULL -- PostgreSQL
    AND set_config('enable_bitmapscan', 'off', TRUE) IS NOT NULL -- PostgreSQL
    AND set_config('jit', 'off', TRUE) IS NOT NULL -- PostgreSQL
    AND set_config('plan_cache_mode', 'force_generic_plan', TRUE) IS NOT NULL -- PostgreSQL
    AND pg_advisory_xact_lock_shared(:study) IS NOT NULL FOR NO KEY UPDATE -- PostgreSQL
    """
)

SAVE_COUNTERS = Statement(
    f"UPDATE annotation_annotator SET {', '.join(f'{name} = :{name}' for name in COUNTERS)}"
    " WHERE id = :annotator"
)

# Where PostgreSQL sees a state that was rare before the launch, it reads everyone's leases.
_OWN_IN_STATE = "annotator_id = :annotator AND state = (SELECT '{}')"

# Asked for both states at once, PostgreSQL may read all that the annotator was ever given.
UNANSWERED = Select(
    [Columns(Assignment)],
    f"""
    FROM (
        SELECT * FROM annotation_assignment WHERE {_OWN_IN_STATE.format("leased")}
        UNION ALL
        SELECT * FROM annotation_assignment WHERE {_OWN_IN_STATE.format("expired")}
    ) assignment
    """,
)

OVERDUE = Statement(
    """
    SELECT id FROM annotation_assignment lease WHERE state = 'leased' AND expires_at <= :now
    AND (SELECT pool_id FROM annotation_annotator WHERE id = lease.annotator_id) = :pool
    """
)

# The inner limits keep PostgreSQL walking the index, where it would read all that was seen. With
# IS NULL it would expect few slots to be unseen, and so read and sort all of them.
_IS_UNSEEN = """
    COALESCE((
        SELECT 1 FROM annotation_assignment seen
        WHERE seen.annotator_id = :annotator AND seen.item_id = slot.item_id LIMIT 1
    ), 0) <> 1
"""

OPEN_AND_UNSEEN = Statement(
    f"""
    SELECT * FROM (
        SELECT id, position FROM annotation_slot slot
        WHERE pool_id = :pool AND free > 0 AND position >= :start AND {_IS_UNSEEN}
        ORDER BY position LIMIT {MAX_WINDOW}
    ) front LIMIT :count
    """
)

EMPTIEST_UNSEEN = Statement(
    f"""
    SELECT id, position FROM (
        SELECT id, position, free FROM annotation_slot slot
        WHERE pool_id = :pool AND free > 0 AND {_IS_UNSEEN}
        ORDER BY position LIMIT 1000
    ) front
    ORDER BY free DESC, random() LIMIT 8
    """
)

FIRST_OPEN = Statement(
    "SELECT id FROM annotation_slot WHERE pool_id = :pool AND free > 0 ORDER BY position LIMIT 1"
)

# An annotator's own lapsed lease does not count as seen: its item goes back to them.
LEASED_AND_UNSEEN = Statement(
    """
    SELECT 1 FROM annotation_assignment lease
    WHERE state = 'leased' AND kind = 'item'
    AND (SELECT pool_id FROM annotation_slot WHERE id = lease.slot_id) = :pool AND (
        SELECT 1 FROM annotation_assignment seen
        WHERE seen.annotator_id = :annotator AND seen.item_id = lease.item_id
        AND NOT (seen.state = 'expired' AND seen.slot_id = lease.slot_id) LIMIT 1
    ) IS NULL LIMIT 1
    """
)

CHANGE_STATE = Statement(
    "UPDATE annotation_assignment SET state = :new WHERE id = :assignment AND state = :old"
)

RESTART_LEASES_AHEAD = Statement(
    f"""
    UPDATE annotation_assignment SET leased_at = :now, expires_at = :expires_at
    WHERE {_OWN_IN_STATE.format("leased")} AND kind = 'item' AND number > :number
    """
)

MARK_INSTRUCTIONS_READ = Statement(
    "UPDATE annotation_annotator SET has_read_instructions = TRUE WHERE id = :annotator"
)

STORE_OUTCOME = Statement(
    """
    UPDATE annotation_annotator SET outcome = :outcome, finished_at = :finished_at
    WHERE id = :annotator
    """
)

_IN_STUDY = "pool_id IN (SELECT id FROM annotation_pool WHERE study_id = :study)"

# Each row begins with the newest id of any study, so that other studies' people are passed once.
# With joins, PostgreSQL would expect many newcomers and read everyone's identity.
NEWCOMERS_AND_SELF = Statement(
    """
    SELECT (SELECT max(id) FROM annotation_annotator), id, secret,
        (SELECT panel_id FROM annotation_panelidentity WHERE annotator_id = person.id),
        (SELECT CAST(parameters AS text) FROM annotation_panelidentity
            WHERE annotator_id = person.id)
    FROM (
        SELECT id, secret FROM annotation_annotator newcomer WHERE id > :after
        AND (SELECT study_id FROM annotation_pool WHERE id = newcomer.pool_id) = :study
        UNION ALL
        SELECT id, secret FROM annotation_annotator WHERE id = :annotator AND id <= :after
    ) person
    """
)

CHECKSUM_OF_PEOPLE = Statement(
    f"""
    SELECT (SELECT coalesce(sum(id), 0) FROM annotation_annotator
        WHERE id <= :newest AND {_IN_STUDY})
    + (SELECT count(*) FROM annotation_panelidentity
        WHERE annotator_id <= :newest AND study_id = :study)
    """
)

HAS_PANEL_ID = Statement(
    "SELECT 1 FROM annotation_panelidentity WHERE study_id = :study AND panel_id = :panel_id"
)

OWN_IDENTITY = Select(
    [Columns(PanelIdentity)],
    "FROM annotation_panelidentity panelidentity WHERE annotator_id = :annotator",
)

CONSENT_TEXT = Statement(
    "SELECT id FROM annotation_consenttext WHERE study_id = :study AND version = :version"
)

STORE_CONSENT = Statement(
    """
    INSERT INTO annotation_consent (annotator_id, text_id, language, given_at)
    VALUES (:annotator, :text, :language, :now) ON CONFLICT DO NOTHING
    """
)

MARK_CONSENT_GIVEN = Statement(
    "UPDATE annotation_annotator SET consent_version = :version WHERE id = :annotator"
)

ERASURES = Statement(f"SELECT digest, pool_id FROM annotation_erasure WHERE {_IN_STUDY}")

ERASED_FROM = Statement("SELECT pool_id FROM annotation_erasure WHERE digest = :digest")

COUNT_IN_STATE = Statement(
    "SELECT count(*) FROM annotation_assignment WHERE annotator_id = :annotator AND state = :state"
)
