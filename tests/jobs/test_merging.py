from itertools import permutations

import pytest

from gridcost.jobs.models import Attempt, Epoch, Holding, Job, Source, State
from gridcost.jobs.services import attempts_record
from tests.builders import amounts, at, epochs, host, job, rate, record, total

pytestmark = pytest.mark.django_db


def test_a_repeat_changes_nothing_and_a_new_version_replaces_the_old():
    rate(1)
    attempts_record([record(hours=48)])
    assert attempts_record([record(hours=48)]).unchanged == 1
    assert total() == 48
    assert attempts_record([record(hours=2)]).changed == 1
    assert total() == 2


def test_a_job_has_the_times_of_its_attempts_and_the_state_of_its_last():
    job(start="2026-01-05T14:00", state=State.RUNNING)
    train = job(state=State.FAILED)
    assert (train.start, train.end, train.state) == (at("2026-01-05T12:00"), None, "running")
    train = job(start="2026-01-05T14:00", hours=2)
    assert (train.end, train.state, train.attempts.count()) == (at("2026-01-05T16:00"), "succeeded", 2)


def test_an_old_listing_does_not_reopen_an_attempt_that_has_ended():
    job(hours=5)
    assert job(hours=1, state=State.RUNNING).end == at("2026-01-05T17:00")


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_sources_merge_into_one_attempt_in_whatever_order_they_arrive(order):
    host()
    on_host = {"engine_id": "4711", "host": "gpu-1", "chips": 2}
    records = [
        record("4711", "2026-01-05T12:01", 0.9, source=Source.LABELS, team="", devices=[2, 3], **on_host),
        record("from-file", hours=1.5, project="cats", cluster="a", **on_host),
        record("from-engine", source=Source.ENGINE, restart=0, cluster="a", **on_host),
    ]
    for i in order:
        attempts_record([records[i]])
    assert list(Job.objects.values_list("name", "project")) == [("from-engine", "cats")]
    assert Holding.objects.get().devices == [2, 3]
    assert amounts("job", use="job") == {"from-engine": 2}
    assert attempts_record(records).changed == 0


def test_one_id_in_two_clusters_or_two_restarts_is_two_attempts():
    job("a/1", engine_id="1", cluster="a", restart=0)
    job("b/1", engine_id="1", cluster="b", restart=0)
    job("a/1", engine_id="1", cluster="a", restart=1, source=Source.ENGINE)
    assert Attempt.objects.count() == 3


def test_labels_broken_by_a_gap_become_one_attempt_when_a_file_spans_them():
    host()
    labels = {"source": Source.LABELS, "host": "gpu-1", "devices": [0]}
    pod = job("7", **labels)
    job("7", "2026-01-05T14:00", **labels)
    epochs(pod, [1])
    job("train", hours=3, engine_id="7", host="gpu-1")
    assert amounts("job", use="job") == {"train": 3}
    assert (Job.objects.get().name, Epoch.objects.get().job.name) == ("train", "train")


def test_every_attempt_follows_its_job_to_a_new_team():
    rate(1)
    job(start="2026-01-02")
    assert amounts("team") == {"vision": 1}
    job(start="2026-01-20", team="speech")
    assert amounts("team") == {"speech": 2}


def test_a_run_that_began_after_a_listing_keeps_its_epochs_when_a_later_listing_spans_it():
    rate(1)
    job("train", engine_id="7", state=State.RUNNING)
    run = job("7", "2026-01-05T14:00", source=Source.CLIENT, held=())
    epochs(run, [1], "2026-01-05T14:00")
    job("train", hours=3, engine_id="7")
    assert (Job.objects.get().name, Epoch.objects.get().job.name) == ("train", "train")


def test_an_epoch_that_both_names_of_a_job_have_is_kept_once():
    rate(1)
    epochs(job("train", "2026-01-04", engine_id="6"), [1])
    epochs(job("7", source=Source.CLIENT, held=()), [1, 2], hours=0.5)
    job("train", engine_id="7")
    assert sorted(Epoch.objects.values_list("job__name", "number")) == [("train", 1), ("train", 2)]
