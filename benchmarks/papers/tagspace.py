"""#TagSpace at ranking geocov19's cities, with and without training on hashtags first."""

from __future__ import annotations

from dataclasses import replace

from benchmarks import text_data
from benchmarks.papers import harness
from carmen2.text.papers import tagspace, targets


def main() -> None:
    parser = harness.arguments(__doc__)
    parser.add_argument(
        "start", help="'none', 'own' for geocov19's hashtags, or a model saved by hashtags.py"
    )
    args = parser.parse_args()
    corpus = text_data.geocov19(args.data)
    data = corpus.training_data(args.seed)
    users = harness.scored_users(corpus, data, args)
    settings = replace(harness.settings_of("tagspace", args), pretrain=args.start != "none")
    if args.start not in ("none", "own"):
        settings = replace(settings, encoder=args.start)
    goal = targets.cities(data, settings.cities, settings.city_users)
    model, seconds = harness.timed(tagspace.train, data, settings)
    said = model.scores([user.posts for user in users])[0].argmax(axis=1)
    harness.print_header(f"Start | {harness.PLACE_COLUMNS}")
    harness.print_places(args.start, said, users, data, goal, seconds)
    harness.print_use(model, users, data)


if __name__ == "__main__":
    main()
