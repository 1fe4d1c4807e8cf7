"""Alembic's entry point. `umbo.clinic.records.database` hands it an open transaction."""

from alembic import context

from umbo.clinic.records.schema import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata, render_as_batch=True)
context.run_migrations()
