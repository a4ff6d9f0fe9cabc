from spex.driver.loop import Listener, warn_in_python
from spex.driver.settings import Settings
from spex.tables.reading import TableReader, table_job


def reader_of(plan, engine="native", on_error="error", warn=warn_in_python, **options):
    job = table_job(plan, engine, Settings().updated(options), on_error, warn)
    return TableReader(job, Listener(warn))
