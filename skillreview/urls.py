from django.urls import include, path

from skillreview.web import (
    case_form,
    cases,
    conflict,
    deciding,
    evals,
    inbox,
    judging,
    library,
    preferences,
    repositories,
    review,
    scoring,
    sign_in,
    usage,
)

_in_repository = [
    path("", inbox.rounds, name="inbox"),
    path("dismiss/", inbox.dismiss_or_restore, name="dismiss"),
    path("decide/", deciding.decide, name="decide"),
    path("merge/", deciding.merge, name="merge"),
    path("landings/<int:landing_id>/", deciding.landing_status, name="landing"),
    path("rounds/<slug:key>/", review.round_page, name="round"),
    path("rounds/<slug:key>/files/<int:index>/", review.whole_file, name="whole-file"),
    path("rounds/<slug:key>/rendered/", review.rendered, name="rendered"),
    path("rounds/<slug:key>/writes/", review.writes, name="writes"),
    path("rounds/<slug:key>/conflict/", conflict.resolve, name="conflict"),
    path("library/", library.library, name="library"),
    path("library/problems/", library.problems, name="problems"),
    path("skills/<int:skill_id>/", library.skill_page, name="skill"),
    path("skills/<int:skill_id>/baseline/", library.pin, name="pin"),
    path("skills/<int:skill_id>/release/", review.release, name="release"),
    path("skills/<int:skill_id>/case/", cases.case, name="case"),
    path("skills/<int:skill_id>/case/edit/", case_form.edit, name="edit-case"),
    path("skills/<int:skill_id>/case/grade/", cases.grade),
    path("skills/<int:skill_id>/case/paste/", cases.paste),
    path("skills/<int:skill_id>/case/run/", evals.run),
    path("settings/scripts/", evals.scripts, name="scripts"),
    path("settings/", repositories.settings, name="settings"),
    path("settings/open-branch/", repositories.open_branch, name="open-branch"),
    path("settings/remove/", repositories.remove, name="remove"),
    path("settings/models/", preferences.models, name="model-settings"),
    path("settings/models/check/", preferences.check, name="check"),
    path("settings/rubric/", preferences.rubric, name="rubric-settings"),
    path("rounds/<slug:key>/votes/", judging.votes, name="votes"),
    path(
        "rounds/<slug:key>/votes/<int:judge>/<slug:new_is>/", judging.transcript, name="transcript"
    ),
    path("judge/", judging.judge_many, name="judge-many"),
    path("skills/<int:skill_id>/score/", scoring.score_one, name="score-one"),
    path("library/score/", scoring.score_all, name="score-all"),
    path("usage/", usage.usage, name="usage"),
    path("usage/calls/<int:call_id>/", usage.call, name="call"),
    path("usage/cancel/", usage.cancel, name="cancel"),
    path("status/", repositories.status, name="status"),
]

urlpatterns = [
    path("", repositories.home, name="home"),
    path("sign-in/", sign_in.explain, name="sign-in"),
    path("sign-in/<str:token>/", sign_in.use_link, name="use-link"),
    path("add/", repositories.add, name="add-repository"),
    path("r/<str:slug>/", include(_in_repository)),
]

handler404 = "skillreview.web.errors.not_found"
handler500 = "skillreview.web.errors.failed"
