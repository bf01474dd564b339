"""The speed-ups of training beside the untouched path, on both Keras versions, in a real sandbox."""

import pytest

from tests.runner.test_compat import cases_of, close_to, run_cases, value_of

pytestmark = pytest.mark.slow

OURS, MANY, LOOP = "our function", "many steps", "a recurrent loop"
LSTM, FUSED = "the written-out LSTM", "the fused LSTM"
# What each case must have used. The first kind gives the same numbers, and the second may sum in another order.
SAME_BITS = {
    "dropout_validation_weights_schedule_and_early_stopping": {OURS, MANY},
    "later_fits_go_on_in_the_same_random_streams": {OURS, MANY},
    "other_calls_after_and_inside_a_fit": {OURS, MANY},
    "a_callback_on_batches": {OURS},
    "each_kind_of_batch_hook_after_a_fit_without": {OURS, MANY},
    "a_generator_that_runs_dry": {OURS},
    "a_sequence": {OURS},
    "the_order_of_shuffled_rows": {OURS},
    "a_long_window": {OURS, MANY, LOOP},
    "a_large_state": {OURS, MANY, LOOP},
    "a_subclassed_lstm": {OURS, MANY, LOOP},
    "a_subclassed_model": {OURS, MANY, LOOP},
    "a_layer_that_takes_a_gradient": {OURS, MANY},
    "too_brief_to_unroll": {OURS, MANY, LOOP},
    "own_ways_of_stepping": set(),
    "a_brief_training": set(),
}
SAME_SUMS = {
    "a_dataset": {OURS, FUSED},
    "two_inputs_and_hard_gates": {OURS, MANY, LSTM},
    "two_inputs_and_sigmoid_gates": {OURS, MANY, FUSED},
    "stacked_lstms_with_hard_gates": {OURS, MANY, LSTM},
    "stacked_lstms_with_sigmoid_gates": {OURS, MANY, LSTM, FUSED},
    "a_stateful_lstm_with_hard_gates": {OURS, MANY, LSTM},
    "a_stateful_lstm_with_sigmoid_gates": {OURS, MANY, FUSED},
    "a_long_window_and_a_large_state_with_sigmoid_gates": {OURS, MANY, FUSED},
    "masks": {OURS, MANY},
    "an_lstm_with_dropout": {OURS, MANY},
    "one_learned_first_state_for_the_whole_batch": {OURS, MANY, FUSED},
}


@pytest.fixture(scope="module", params=["keras2", "keras3"])
def flavour(request):
    return request.param


@pytest.fixture(scope="module")
def outcomes(flavour, backend):
    return run_cases(backend, flavour, "speedups_cases")["speedups_cases"]


@pytest.mark.parametrize("case", cases_of("speedups_cases"))
def test_a_training_sees_and_saves_what_it_does_as_written(flavour, outcomes, case):
    outcome = value_of(outcomes[case])
    expected = outcome["as written"] if case in SAME_BITS else close_to(outcome["as written"])
    assert outcome["sped up"] == expected
    keeps_its_loop = {LOOP} if (flavour, case) == ("keras2", "an_lstm_with_dropout") else set()
    assert set(outcome["used"]) == (SAME_BITS | SAME_SUMS)[case] | keeps_its_loop
