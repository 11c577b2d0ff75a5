from concurrent.futures import ThreadPoolExecutor

from kombu import Connection

from config.broker import Transport
from config.celery import app
from config.tasks import heartbeat


# Loading the tasks runs Django's checks, which from 6.1 ask the database what it supports.
def test_every_scheduled_task_exists(db):
    app.loader.import_default_modules()
    scheduled = {entry["task"] for entry in app.conf.beat_schedule.values()}
    assert scheduled - set(app.tasks) == set()


def test_tasks_that_wait_on_esa_have_a_queue_to_themselves(db):
    app.loader.import_default_modules()
    queues = {name: app.amqp.router.route({}, name)["queue"].name for name in app.tasks}
    assert {queue for name, queue in queues.items() if ".esa." in name} == {"outside"}
    assert queues[heartbeat.name] == "default"


def test_a_requests_thread_publishes_through_the_same_app():
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(lambda: heartbeat.app).result() is app


def test_a_reader_that_keeps_up_with_the_writers_gets_every_message_whole(tmp_path):
    options = {"data_folder_in": tmp_path, "control_folder": tmp_path, "polling_interval": 0}

    def connect():
        return Connection("localhost", transport=Transport, transport_options=options)

    def send(start):
        with connect() as connection:
            queue = connection.SimpleQueue("jobs")
            for number in range(start, start + 100):
                queue.put(number)

    with ThreadPoolExecutor(3) as pool, connect() as connection:
        queue = connection.SimpleQueue("jobs", no_ack=True)
        pool.map(send, [0, 100, 200])
        assert sorted(queue.get(timeout=30).payload for _ in range(300)) == list(range(300))
