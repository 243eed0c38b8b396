from celery import shared_task

from gridcost.plant import survey as surveying


@shared_task
def survey() -> None:
    surveying.survey(wait=False)
