/* Simulated Matern fields that can be read at any place. */
#include "../study.h"

/* In units of kappa. Above the second lies 1e-5 of the variance. */
static const double lowest_frequency = 0.2, highest_frequency = 300;

void draw_waves(trial *t, double range, waves *field)
{
    double above = 1;
    for (int k = 0; k < WAVES; k++) {
        double edge =
            lowest_frequency * pow(highest_frequency / lowest_frequency, k / (WAVES - 1.0));
        double mass = above - 1 / (1 + edge * edge);
        double tail = above - mass * zi_random_uniform(&t->random);
        above -= mass;
        field->size[k] = sqrt(2 * mass);
        double frequency = sqrt(8 * (1 / tail - 1)) / range;
        double angle = 2 * M_PI * zi_random_uniform(&t->random);
        field->x[k] = frequency * cos(angle);
        field->y[k] = frequency * sin(angle);
        field->phase[k] = 2 * M_PI * zi_random_uniform(&t->random);
    }
}

double field_at(const waves *field, double x, double y)
{
    double sum = 0;
    for (int k = 0; k < WAVES; k++)
        sum += field->size[k] * cos(field->x[k] * x + field->y[k] * y + field->phase[k]);
    return sum;
}
