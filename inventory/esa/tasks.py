from celery import shared_task

from inventory.esa import _client, _warm


@shared_task
def warm() -> None:
    _warm.prune_copies()
    # As a job, so that two rounds never overlap.
    if not _client.token_problem() and _warm.posts_to_warm():
        _warm.warm_posts.using().start()
