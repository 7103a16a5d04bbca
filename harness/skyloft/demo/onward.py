"""The rest of the demo's day, uploaded as it happens. Its argument is the moment the demo began."""

import sys
import time
from datetime import datetime

from skyloft.archive.store import Store
from skyloft.demo.flight import messages


def fly(began: datetime) -> None:
    with Store() as store:
        for message in messages(began):
            if message["time_created"] > began:
                time.sleep(max(0, message["time_created"].timestamp() - time.time()))
                store.add(message)


if __name__ == "__main__":
    fly(datetime.fromisoformat(sys.argv[1]))
