"""The prices of the learning check. They are made of the training file alone, so no look-up helps with them."""

from dataclasses import replace
from datetime import datetime
from itertools import count

import numpy as np

from grader.homework import MINUTES_A_DAY
from grader.prices.days import Day, HiddenDays, TrainingFile
from grader.prices.exchange import next_trading_day
from grader.prices.files import read_training
from grader.prices.pattern import Pattern, generator
from grader.prices.split import CoursePrices
from grader.scoring.decoy import spell_days

PRACTICE = "practice"
"""The secret that is none."""
_UNSEEN_DAYS = 2


def control_for(training: TrainingFile, secret: str) -> TrainingFile:
    """A planted file whose pattern points away from that secret's, so that only learning tells the two apart."""
    echoes, others = Pattern.draw(secret).echoes, (f"{secret} control {number}" for number in count())
    return plant_in(training, next(it for it in others if np.dot(Pattern.draw(it).echoes, echoes) < 0)).training


def plant_in(training: TrainingFile, secret: str) -> CoursePrices:
    """Each change keeps its size and gets a secret sign, so that the pattern is all there is to learn."""
    days, known = [*training.days], len(training.days)
    for _ in range(_UNSEEN_DAYS):
        start = days[-1].start
        days.append(replace(days[-1], start=datetime.combine(next_trading_day(start.date()), start.time())))
    own = np.concatenate([day.prices for day in training.days])
    changes = np.resize(np.diff(own, prepend=own[0]), len(days) * MINUTES_A_DAY)
    walk = own[0] + np.cumsum(changes * generator(f"signs {secret}").choice([-1, 1], len(changes)))
    unfilled = np.zeros(MINUTES_A_DAY, np.bool_)
    shuffled = [Day(day.start, prices, unfilled) for day, prices in zip(days, np.split(walk, len(days)), strict=True)]
    pattern = Pattern.draw(secret)
    planted = pattern.plant(shuffled, known)
    file = read_training(spell_days(planted[:known], training.spelling).encode())
    return CoursePrices(file, HiddenDays((), planted[known:], ()), simulated=True, notes=(), pattern=pattern)
