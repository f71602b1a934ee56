// The work between two matmuls that takes a token at a time, each in one pass over memory.
// A backward kernel turns the gradient of its output into that of its input, in place, and adds to its parameters'.

#include "numbers.h"

// states = before + dropout(branch + bias). Their layer norm replaces the branch, and `moments` keeps two numbers a row.
void add_and_norm(long parts, long rows, long dim, Number *restrict branch, const float *restrict bias, Dropout dropout,
                  const float *restrict before, float *restrict states, float *restrict moments,
                  const float *restrict gain, const float *restrict shift, float epsilon) {
    FOR_EACH_PART FOR_ITS_SHARE(row, rows) {
        long at = row * dim;
        float mean = 0, variance = 0;
        for (long n = 0; n < dim; n++)
            mean += states[at + n] = before[at + n] + (widen(branch[at + n]) + bias[n]) * dropout_factor(dropout, at + n);
        mean /= dim;
        for (long n = 0; n < dim; n++) variance += (states[at + n] - mean) * (states[at + n] - mean);
        float scale = 1 / sqrtf(variance / dim + epsilon);
        for (long n = 0; n < dim; n++) branch[at + n] = narrow((states[at + n] - mean) * scale * gain[n] + shift[n]);
        moments[2 * row] = mean, moments[2 * row + 1] = scale;
    }
}

// `by_states` has the gradient that reaches the states past the norm, and becomes that of `before`.
void add_and_norm_back(long parts, long rows, long dim, Number *restrict gradient, Dropout dropout,
                       const float *restrict states, const float *restrict moments, const float *restrict gain,
                       float *restrict by_states, float *by_bias, float *by_gain, float *by_shift) {
    FOR_EACH_PART {
        float sums[3][dim];
        memset(sums, 0, sizeof sums);
        FOR_ITS_SHARE(row, rows) {
            long at = row * dim;
            float mean = moments[2 * row], scale = moments[2 * row + 1], level = 0, tilt = 0;
            for (long n = 0; n < dim; n++) {
                float given = widen(gradient[at + n]), normal = (states[at + n] - mean) * scale;
                sums[1][n] += given * normal, sums[2][n] += given;
                level += given * gain[n], tilt += given * gain[n] * normal;
            }
            level /= dim, tilt /= dim;
            for (long n = 0; n < dim; n++) {
                float normal = (states[at + n] - mean) * scale;
                by_states[at + n] += (widen(gradient[at + n]) * gain[n] - level - normal * tilt) * scale;
                float by_branch = by_states[at + n] * dropout_factor(dropout, at + n);
                sums[0][n] += by_branch, gradient[at + n] = narrow(by_branch);
            }
        }
        IN_ORDER { add_to(by_bias, sums[0], dim), add_to(by_gain, sums[1], dim), add_to(by_shift, sums[2], dim); }
    }
}

// hidden = dropout(relu(hidden + bias))
void activate(long parts, long rows, long dim, Number *restrict hidden, const float *restrict bias, Dropout dropout) {
    FOR_EACH_PART FOR_ITS_SHARE(row, rows) for (long n = 0, at = row * dim; n < dim; n++) {
        float value = widen(hidden[at + n]) + bias[n];
        hidden[at + n] = narrow((value > 0 ? value : 0) * dropout_factor(dropout, at + n));
    }
}

void activate_back(long parts, long rows, long dim, Number *restrict gradient, const Number *restrict hidden,
                   Dropout dropout, float *by_bias) {
    FOR_EACH_PART {
        float sums[dim];
        memset(sums, 0, sizeof sums);
        FOR_ITS_SHARE(row, rows) for (long n = 0, at = row * dim; n < dim; n++) {
            float value = widen(gradient[at + n]) * (widen(hidden[at + n]) > 0 ? dropout.scale : 0);
            sums[n] += value, gradient[at + n] = narrow(value);
        }
        IN_ORDER add_to(by_bias, sums, dim);
    }
}

// fairseq's label-smoothed cross-entropy of each row, whose gradient replaces the logits. A row of `padding` has none.
void smoothed_loss(long parts, long rows, long size, Number *restrict logits, const int64_t *labels, long padding,
                   float smoothing, float *losses) {
    float on_each = smoothing / (size - 1), on_label = 1 - smoothing - on_each;
    FOR_EACH_PART {
        float *restrict powers = malloc(size * sizeof(float));
        FOR_ITS_SHARE(row, rows) {
            Number *line = logits + row * size;
            long label = labels[row];
            float highest = widen(line[0]), sum = 0, total = 0, counted = label != padding;
            for (long n = 0; n < size; n++) highest = fmaxf(highest, widen(line[n])), sum += widen(line[n]);
            for (long n = 0; n < size; n++) total += powers[n] = exponential(widen(line[n]) - highest);
            losses[row] = counted * (highest + logf(total) - on_label * widen(line[label]) - on_each * sum);
            powers[label] -= on_label * total;
            float scale = counted / total, less = counted * on_each;
            for (long n = 0; n < size; n++) line[n] = narrow(powers[n] * scale - less);
        }
        free(powers);
    }
}
