"""Which workers are alive and ready for jobs."""

from sqlalchemy import delete, insert, select, update

from worker.machine import Sharing
from worker.store.database import Database
from worker.store.schema import NOW, workers


class Workers:
    def __init__(self, database: Database, lease_seconds: float) -> None:
        self._database = database
        self._is_alive = workers.c.seen_at > NOW - lease_seconds

    def report(self, worker_id: str, machine: str, memory_group: str, slots: int) -> Sharing:
        """Say that a worker is alive."""
        with self._database.write(durable=False) as connection:
            seen = update(workers).filter_by(id=worker_id).values(seen_at=NOW)
            if not connection.execute(seen).rowcount:
                connection.execute(delete(workers).where(~self._is_alive))
                row = {"id": worker_id, "machine": machine, "slots": slots, "seen_at": NOW}
                connection.execute(insert(workers).values(**row, memory_group=memory_group))
            query = select(workers).filter_by(machine=machine).where(self._is_alive)
            beside = connection.execute(query).all()
        in_group = sum(other.slots for other in beside if other.memory_group == memory_group)
        return Sharing(sum(other.slots for other in beside), in_group)

    def remove(self, worker_id: str) -> None:
        with self._database.write(durable=False) as connection:
            connection.execute(delete(workers).filter_by(id=worker_id))

    def slots(self) -> list[int]:
        """For each live worker, how many jobs it runs at once."""
        with self._database.read() as connection:
            return list(connection.scalars(select(workers.c.slots).where(self._is_alive)))
