/* An agent in C99. It needs only the standard library (link with -lm), and no heap.

       {{ p }}_agent agent;
       {{ p }}_inputs inputs = {{ p }}_no_inputs();
       {{ p }}_reset(&agent);
       ... on each step, fill in `inputs`, and then:
       {{ p }}_commands commands = {{ p }}_step(&agent, &inputs, seconds);

   An input that is absent, and a command that was not sent, is NAN for a number, -1 for a boolean (which is
   otherwise 0 or 1), and NULL for a text (which is UTF-8). An integer is a long double, so that it can be NAN.
   A command's text lasts until the next step, if the texts among the inputs do.

   Include this file in one of yours. To compile it apart, define {{ P }}_DECLARATIONS_ONLY where you include it.
   Do not compile it with -ffast-math, which does away with NAN. */

#ifndef {{ P }}_DECLARED
#define {{ P }}_DECLARED

#ifndef {{ P }}_TEXT_BYTES
#define {{ P }}_TEXT_BYTES {{ text_bytes }} /* the room for each text that the agent remembers */
#endif
#define {{ P }}_MOST_LEVELS {{ sections | map(attribute="path") | map("length") | max + 1 }}

{% for name, member in lists.items() %}
typedef struct {
{% for slot in fields[name].values() %}
    {{ slot.declaration }}
{% else %}
    char unused;
{% endfor %}
} {{ p }}_{{ member }}_object;

{% endfor %}
typedef struct {
{% for slot in inputs.values() %}
    {{ slot.declaration }}
{% endfor %}
{% for name, member in lists.items() %}
    const {{ p }}_{{ member }}_object *{{ member }};
    int {{ counts[name] }};
{% endfor %}
{% if not inputs and not lists %}
    char unused;
{% endif %}
} {{ p }}_inputs;

typedef struct {
{% for slot in actions.values() %}
    {{ slot.declaration }}
{% else %}
    char unused;
{% endfor %}
} {{ p }}_commands;

typedef struct {
    int present;
    char bytes[{{ P }}_TEXT_BYTES];
} {{ p }}_text;

typedef struct {
{% for name, sort, _ in kept %}
    {{ p ~ "_text " if sort == "text" else types[sort] }}{{ name }};
{% else %}
    char unused;
{% endfor %}
} {{ p }}_memory;

/* All of an agent's state. It holds no pointer, so it may be copied. */
typedef struct {
    int stack[{{ P }}_MOST_LEVELS], depth, begun, turn;
    unsigned char running[{{ sections | length }}], spent[{{ marks | length + 1 }}];
    {{ p }}_memory memory[2]; /* the last step's and this one's, by turns */
} {{ p }}_agent;

{{ p }}_inputs {{ p }}_no_inputs(void);
void {{ p }}_reset({{ p }}_agent *agent);
{{ p }}_commands {{ p }}_step({{ p }}_agent *agent, const {{ p }}_inputs *inputs, double time);
/* The name of the operator at a level of the stack, from 0 at the top, or NULL below the last. */
const char *{{ p }}_operator(const {{ p }}_agent *agent, int level);

#endif
#ifndef {{ P }}_DECLARATIONS_ONLY

#include <float.h>
#include <math.h>
#include <stddef.h>
#include <string.h>

{% for name, value in constants.items() %}
#define {{ name }} {{ value }}
{% endfor %}

enum {
    {{ P }}_STOP = -2,
    {{ P }}_NONE,
{% for section in sections %}
    {{ section.constant }},
{% endfor %}
    {{ P }}_OPERATOR_COUNT
};

/* What is sent once in each run of an operator. */
enum {
{% for mark in marks %}
    {{ mark }},
{% endfor %}
    {{ P }}_MARK_COUNT
};

/* All that the functions of the program see. */
typedef struct {
    {{ p }}_agent *agent;
    const {{ p }}_inputs *in;
    {{ p }}_commands *out;
    const {{ p }}_memory *before;
    double time;
    unsigned char started[{{ P }}_OPERATOR_COUNT], ended[{{ P }}_OPERATOR_COUNT], finished[{{ P }}_OPERATOR_COUNT];
{% for member in members %}
    {{ member }};
{% endfor %}
} {{ p }}_state;

/* Arithmetic that keeps an absent value absent. Several agents in one file share it. */
#ifndef KNOMIC_ARITHMETIC
#define KNOMIC_ARITHMETIC
{% for suffix, type, abs in [("", "double", "fabs"), ("_integer", "long double", "fabsl")] %}
static inline {{ type }} least{{ suffix }}({{ type }} a, {{ type }} b) { return a <= b ? a : b < a ? b : NAN; }
static inline {{ type }} most{{ suffix }}({{ type }} a, {{ type }} b) { return a >= b ? a : b > a ? b : NAN; }
static inline {{ type }} clip{{ suffix }}({{ type }} x, {{ type }} low, {{ type }} high) { return least{{ suffix }}(most{{ suffix }}(x, low), high); }
static inline {{ type }} size{{ suffix }}({{ type }} x) { return {{ abs }}(x); }
{% endfor %}
static inline double sensed(double x) { return x > DBL_MAX ? DBL_MAX : x < -DBL_MAX ? -DBL_MAX : x; }
static inline double divide(double a, double b) { return b != 0 ? a / b : NAN; }
static inline double root(double x) { return x >= 0 ? sqrt(x) : NAN; }
static inline double angle(double y, double x) { return atan2(y + 0.0, x + 0.0); }
static inline double nearest(double x) { return trunc((trunc(x * 10.0) + copysign(5.0, x)) / 10.0) * 10.0 / 10.0; }
static inline double below(double x) { return nearest(x) <= x ? nearest(x) : nearest(x) - 1; }
static inline double wrap(double x, double low, double high) { return x - (high - low) * nearest((x - low) / (high - low) - 0.499999999999); }
static inline double seconds(double now, double then) { return nearest((now - then) * 1e9) / 1e9; }
static inline double plus(double sum, double x) { return isnan(x) ? sum : sum + x; }
static inline double lower(double low, double x) { return isnan(low) || x < low ? x : low; }
static inline int same_bool(int a, int b) { return a >= 0 && a == b; }
static inline int same_text(const char *a, const char *b) { return a && b && !strcmp(a, b); }
static inline int differ_bool(int a, int b) { return a >= 0 && b >= 0 && a != b; }
static inline int differ_text(const char *a, const char *b) { return a && b && strcmp(a, b); }
static inline int differ_float(double a, double b) { return a < b || a > b; }
static inline int differ_int(long double a, long double b) { return a < b || a > b; }
static inline int order_int(long double a, long double b) { return isnan(a) || isnan(b) ? !!isnan(a) - !!isnan(b) : (a > b) - (a < b); }
static inline int order_float(double a, double b) { return order_int(sensed(a), sensed(b)); }
static inline int order_bool(int a, int b) { return (a < 0 ? 2 : a) - (b < 0 ? 2 : b); }
static inline int order_text(const char *a, const char *b) { return a && b ? strcmp(a, b) : !a - !b; }
static inline int send_float(double *to, double x) { *to = fabs(x) < DBL_MAX ? x : x * INFINITY; return !isnan(x); }
static inline int send_int(long double *to, long double x) { *to = rintl(x); return !isnan(x); }
static inline int send_bool(int *to, int x) { *to = x; return x >= 0; }
static inline int send_text(const char **to, const char *x) { *to = x; return x != NULL; }
#define text_of(text) ((text)->present ? (const char *)(text)->bytes : NULL)
#endif

/* The program, with each operator's own lines above its functions. */
{% for section in sections if section.lines or section.functions %}

{% if section.lines %}
/* {{ section.lines | map("comment") | join("\n   ") }} */
{% endif %}
{% for function in section.functions.values() %}
{% if not loop.first %}

{% endif %}
static {{ "void" if function.role == "commands" else "int" }} {{ p }}_{{ function.name }}({{ p }}_state *s)
{
{% if "s->" not in function.body | join %}
    (void)s;
{% endif %}
{% for line in function.body %}
    {{ line }}
{% endfor %}
{% if function.role != "commands" and not function.body[-1].startswith("return") %}
    return {{ P }}_NONE;
{% endif %}
}
{% endfor %}
{% endfor %}

static void {{ p }}_recall({{ p }}_state *s)
{
{% for line in recall %}
    {{ line }}
{% endfor %}
    (void)s;
}

static void {{ p }}_store({{ p }}_state *s, {{ p }}_memory *next)
{
{% for line in late %}
    {{ line }}
{% endfor %}
{% for name, sort, value in kept %}
{% if sort == "text" %}
    {
        const char *text = {{ value }};
        next->{{ name }}.bytes[0] = 0;
        if ((next->{{ name }}.present = text != NULL))
            strncat(next->{{ name }}.bytes, text, {{ P }}_TEXT_BYTES - 1);
    }
{% else %}
    next->{{ name }} = {{ value }};
{% endif %}
{% endfor %}
    (void)s, (void)next;
}

static const struct {
    const char *name;
    int parent, depth;
    int (*ends)({{ p }}_state *), (*selects)({{ p }}_state *), (*starts)({{ p }}_state *);
    void (*commands)({{ p }}_state *);
} {{ p }}_operators[] = {
{% for section in sections %}
    { {{- section.path[-1] | string if section.path and section.path[-1] != idle else "NULL" }}, {{ operator(section.path[:-1]) }}, {{ section.path | length }}
    {%- for role in roles %}, {{ p ~ "_" ~ section.functions[role].name if role in section.functions else "NULL" }}{% endfor %}},
{% endfor %}
};

/* What runs any program. */

{{ p }}_inputs {{ p }}_no_inputs(void)
{
    {{ p }}_inputs inputs;
    memset(&inputs, 0, sizeof inputs);
{% for slot in inputs.values() %}
    inputs.{{ slot.name }} = {{ slot.absent }};
{% endfor %}
    return inputs;
}

void {{ p }}_reset({{ p }}_agent *agent)
{
    memset(agent, 0, sizeof *agent);
{% for name, sort, _ in kept if sort != "text" %}
    agent->memory[0].{{ name }} = {{ absent[sort] }};
{% endfor %}
}

const char *{{ p }}_operator(const {{ p }}_agent *agent, int level)
{
    return 0 <= level && level < agent->depth ? {{ p }}_operators[agent->stack[level + 1]].name : NULL;
}

/* End the operators from `depth` down, and any above that do not lead to `target`. Then start those that do. */
static void {{ p }}_switch({{ p }}_state *s, int depth, int target)
{
    static const int owners[] = { {{- marks.values() | join(", ") }}{{ ", " if marks }}{{ P }}_NONE};
    {{ p }}_agent *agent = s->agent;
    int path[{{ P }}_MOST_LEVELS] = {0}, last = target < 0 ? depth - 1 : {{ p }}_operators[target].depth;
    for (int k = target; k > 0; k = {{ p }}_operators[k].parent) {
        int level = {{ p }}_operators[k].depth;
        path[level] = k;
        if (level < depth && (k == target || agent->stack[level] != k))
            depth = level;
    }
    for (; agent->depth >= depth; agent->depth--) {
        int k = agent->stack[agent->depth];
        agent->running[k] = 0;
        s->ended[k] = 1;
        for (int mark = 0; mark < {{ P }}_MARK_COUNT; mark++)
            agent->spent[mark] &= owners[mark] != k;
    }
    while (agent->depth < last) {
        int k = path[++agent->depth];
        agent->stack[agent->depth] = k;
        agent->running[k] = s->started[k] = 1;
    }
    {{ p }}_recall(s);
}

static int {{ p }}_ask(int (*choose)({{ p }}_state *), {{ p }}_state *s)
{
    return choose ? choose(s) : {{ P }}_NONE;
}

{{ p }}_commands {{ p }}_step({{ p }}_agent *agent, const {{ p }}_inputs *inputs, double time)
{
    {{ p }}_commands commands = { {{- actions.values() | map(attribute="absent") | join(", ") or "0" -}} };
    {{ p }}_state s = {.agent = agent, .in = inputs, .out = &commands, .before = &agent->memory[agent->turn], .time = time};
    int target;
    s.started[0] = !agent->begun;
    {{ p }}_recall(&s);
    for (int level = 0; level <= agent->depth; level++) {
        int k = agent->stack[level];
        if ((target = {{ p }}_ask({{ p }}_operators[k].ends, &s)) != {{ P }}_NONE) {
            s.finished[k] = 1;
            {{ p }}_switch(&s, level, target);
            break;
        }
        if ((target = {{ p }}_ask({{ p }}_operators[k].selects, &s)) != {{ P }}_NONE && !agent->running[target]) {
            {{ p }}_switch(&s, level + 1, target);
            break;
        }
    }
    while ((target = {{ p }}_ask({{ p }}_operators[agent->stack[agent->depth]].selects, &s)) != {{ P }}_NONE
           || (target = {{ p }}_ask({{ p }}_operators[agent->stack[agent->depth]].starts, &s)) != {{ P }}_NONE)
        {{ p }}_switch(&s, agent->depth + 1, target);
    for (int level = 0; level <= agent->depth; level++)
        if ({{ p }}_operators[agent->stack[level]].commands)
            {{ p }}_operators[agent->stack[level]].commands(&s);
    agent->begun = 1;
    agent->turn = !agent->turn;
    {{ p }}_store(&s, &agent->memory[agent->turn]);
    return commands;
}

#endif
