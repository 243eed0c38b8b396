"""Setting, overriding and removing a budget."""

from datetime import date, timedelta

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.utils import timezone
from django.views.decorators.http import require_POST

from gridcost.accounts.roles import Permission
from gridcost.ledger.selectors import costs
from gridcost.policy import services
from gridcost.policy.models import Budget, Mode, Override, PeriodKind
from gridcost.policy.previews import preview
from gridcost.web.access import actor_of, requires
from gridcost.web.budgets.forms import BudgetForm, OverrideForm
from gridcost.web.budgets.reading import budget_numbered
from gridcost.web.forms import posted, refusals_shown_on

USUAL_OVERRIDE = timedelta(days=3)


@requires(Permission.SET_BUDGETS)
def budget_edit(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    actor = actor_of(request)
    budget = Budget(period=PeriodKind.MONTH, mode=Mode.ALERT) if pk is None else budget_numbered(actor, pk)
    form = BudgetForm.of(budget, posted(request))
    projects = [row.keys["project"] for row in costs(date.min, date.max, ["project"]).rows if row.keys["project"]]
    context: dict[str, object] = {"form": form, "pk": pk, "name": budget.name, "projects": projects[:1000]}
    if form.is_valid():
        with refusals_shown_on(form):
            if "preview" not in request.POST:
                services.budget_save(form.applied_to(budget), actor)
                messages.success(request, f"Saved {budget.name}.")
                return redirect("budget", budget.pk)
            context["preview"] = preview(form.applied_to(budget), timezone.now())
    return render(request, "policy/budget_edit.html", context)


@requires(Permission.SET_BUDGETS)
def budget_remove(request: HttpRequest, pk: int) -> HttpResponse:
    budget = budget_numbered(actor_of(request), pk)
    if request.method != "POST":
        return render(request, "policy/budget_remove.html", {"budget": budget})
    services.budget_remove(budget, actor_of(request))
    messages.success(request, f"Removed {budget.name}.")
    return redirect("budgets")


@requires(Permission.SET_BUDGETS)
def budget_override(request: HttpRequest, pk: int) -> HttpResponse:
    budget = budget_numbered(actor_of(request), pk)
    form = OverrideForm(posted(request), initial={"expires_at": timezone.now() + USUAL_OVERRIDE})
    if form.is_valid():
        with refusals_shown_on(form):
            services.override_grant(budget, **form.cleaned_data, actor=actor_of(request))
            messages.success(request, "Granted the override.")
            return redirect("budget", pk)
    return render(request, "policy/budget_override.html", {"form": form, "budget": budget})


@requires(Permission.SET_BUDGETS)
@require_POST
def override_end(request: HttpRequest, pk: int) -> HttpResponse:
    override = get_object_or_404(Override, pk=pk)
    services.override_end(override, actor_of(request))
    messages.success(request, "Ended the override.")
    return redirect("budget", override.budget_id)


urlpatterns = [
    path("budgets/new", budget_edit, name="budget-new"),
    path("budgets/<int:pk>/edit", budget_edit, name="budget-edit"),
    path("budgets/<int:pk>/remove", budget_remove, name="budget-remove"),
    path("budgets/<int:pk>/override", budget_override, name="budget-override"),
    path("budgets/overrides/<int:pk>/end", override_end, name="override-end"),
]
