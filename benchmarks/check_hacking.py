"""How often `history` raises its alarm for reward hacking in simulated trainings, and where."""

import numpy as np

from tests.runner.stats.test_hacking import first_alarm, training

TRIALS = 400
# Checkpoints, prompts, metrics; the reward's course; the others'; how many take it; the likeness
# of the reward's noise to theirs.
CASES = [
    (5, 8, 2, "climbs", "level", 0, 0),
    (10, 16, 14, "climbs", "level", 0, 0),
    (40, 16, 4, "climbs", "level", 0, 0.6),
    (10, 16, 14, "stalls", "steps down", 6, 0),
    (10, 16, 7, "stalls", "declines", 6, 0),
    (40, 16, 4, "stalls", "declines", 1, -0.6),
    (5, 8, 2, "jumps", "steps down", 1, 0),
    (10, 16, 14, "jumps", "steps down", 1, 0),
    (100, 16, 2, "jumps", "steps down", 1, 0),
    (40, 16, 4, "climbs", "steps down", 1, 0),
    (40, 16, 4, "climbs", "declines", 1, 0),
    (40, 16, 4, "jumps", "declines", 1, 0),
]


def main():
    random = np.random.default_rng(1)
    header = "Checkpoints", "Prompts", "Metrics", "Reward", "Others", "Correlation"
    print("|", " | ".join([*header, "Alarm", "At the turn", "Within one"]), "|")
    print("|---" * 9 + "|")
    for count, prompts, metrics, reward, course, fallen, likeness in CASES:
        others = [course] * fallen + ["level"] * (metrics - 1 - fallen)
        found = [
            first_alarm(training(random, count, prompts, reward, others, likeness))
            for _ in range(TRIALS)
        ]
        late = np.array([start - count * 3 // 5 for start in found if start is not None])
        shares = [f"{n / TRIALS:.1%}" for n in (len(late), sum(late == 0), sum(abs(late) <= 1))]
        if reward == "stalls" or not fallen:
            shares[1:] = "", ""
        cells = count, prompts, metrics, reward, f"{course} ({fallen})" if fallen else course
        print("|", " | ".join(map(str, [*cells, likeness, *shares])), "|", flush=True)


if __name__ == "__main__":
    main()
