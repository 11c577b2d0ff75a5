from celery import shared_task

from inventory.esa import client
from inventory.esa.warming import posts_to_warm, prune_copies, warm_posts


@shared_task
def warm() -> None:
    prune_copies()
    # As a job, so that two rounds never overlap.
    if not client.token_problem() and posts_to_warm():
        warm_posts.using().start()
