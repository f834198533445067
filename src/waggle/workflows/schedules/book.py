"""Stores schedules and their ticks."""

from dataclasses import dataclass

from waggle.errors import NotFound
from waggle.store import Store, to_micros
from waggle.workflows.schedules.schedule import Schedule, Tick

KEPT_TICKS = 200


@dataclass(frozen=True)
class Book:
    store: Store

    def save(self, schedule: Schedule) -> Schedule:
        self.store.change(
            "INSERT INTO schedules VALUES (?1, ?2, ?3, ?4) ON CONFLICT (id) DO UPDATE SET next_at = ?3, schedule = ?4",
            *(schedule.id, schedule.charter.workspace_id),
            *(schedule.next_at and to_micros(schedule.next_at), schedule.model_dump_json()),
        )
        return schedule

    def remove(self, schedule_id: str) -> None:
        self.store.change("DELETE FROM schedules WHERE id = ?", schedule_id)

    def find(self, prefix: str) -> Schedule:
        rows = self.store.by_prefix("schedules", prefix)
        if len(rows) != 1:
            raise NotFound(f"No single schedule has the id {prefix!r}; `waggle schedule list` shows them.")
        return Schedule.model_validate_json(rows[0]["schedule"])

    def of(self, workspace_id: str | None) -> list[Schedule]:
        return self._where("workspace_id = coalesce(?, workspace_id)", workspace_id)

    def active(self) -> list[Schedule]:
        return self._where("next_at IS NOT NULL")

    def _where(self, condition: str, *values: object) -> list[Schedule]:
        rows = self.store.rows(f"SELECT schedule FROM schedules WHERE {condition} ORDER BY rowid", *values)
        return [Schedule.model_validate_json(stored) for (stored,) in rows]

    def add_tick(self, schedule_id: str, tick: Tick) -> None:
        with self.store.transaction():
            sql = "INSERT INTO ticks (id, schedule_id, status, tick) VALUES (?, ?, ?, ?)"
            self.store.change(sql, tick.id, schedule_id, tick.status, tick.model_dump_json())
            self.store.change(
                "DELETE FROM ticks WHERE schedule_id = ?1 AND status != 'running'"
                " AND seq <= (SELECT seq FROM ticks WHERE schedule_id = ?1 ORDER BY seq DESC LIMIT 1 OFFSET ?2)",
                *(schedule_id, KEPT_TICKS),
            )

    def update_tick(self, tick: Tick, **changes: object) -> Tick:
        tick = tick.model_copy(update=changes)
        self.store.change(
            "UPDATE ticks SET status = ?, tick = ? WHERE id = ?", tick.status, tick.model_dump_json(), tick.id
        )
        return tick

    def ticks(self, schedule_id: str, limit: int) -> list[Tick]:
        """Newest first."""
        sql = "SELECT tick FROM ticks WHERE schedule_id = ? ORDER BY seq DESC LIMIT ?"
        return [Tick.model_validate_json(stored) for (stored,) in self.store.rows(sql, schedule_id, limit)]

    def running(self) -> dict[str, Tick]:
        """By schedule, which has at most one."""
        rows = self.store.rows("SELECT schedule_id, tick FROM ticks WHERE status = 'running'")
        return {schedule_id: Tick.model_validate_json(stored) for schedule_id, stored in rows}
