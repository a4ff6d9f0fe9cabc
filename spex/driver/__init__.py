"""The one way from a source to a sink.

A `Job` is a plan and a `Sink`. A `Part` runs it on a stretch of a document, and tells what happens
as `events`. The `Driver` is the loop over those, whether they come from here, from threads or from
the workers of a cluster.
"""
