"""What the gateway counts, for Prometheus."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

REGISTRY = CollectorRegistry()

UPLOADS = Counter(
    "skyloft_uploads", "Uploads, by what became of them", ["result"], registry=REGISTRY
)
REFUSALS = Counter("skyloft_refusals", "Requests turned away", ["status"], registry=REGISTRY)
QUEUED = Gauge("skyloft_queued_uploads", "Uploads accepted and not yet stored", registry=REGISTRY)
VIEWERS = Gauge("skyloft_viewers", "Tracker pages that are connected", registry=REGISTRY)
STORE_SECONDS = Histogram(
    "skyloft_store_seconds", "Time from accepting a request to storing it", registry=REGISTRY
)
