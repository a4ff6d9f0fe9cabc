"""spex in PySpark: a data source for files and folders, and a function for a column of messages.

spex.spark.register(spark)
spark.read.format("spex").option("record", "/bib/article").load(path)
"""

from spex.extras import require

require("pyspark", "spark", "spex.spark")
require("pyarrow", "spark", "spex.spark")

from spex.spark.column import rows  # noqa: E402
from spex.spark.indexing import index  # noqa: E402
from spex.spark.source import register  # noqa: E402

__all__ = ["index", "register", "rows"]
