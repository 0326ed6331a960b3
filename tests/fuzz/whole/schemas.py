"""True claims with holes, by topic. Each reads "hypothesis; hypothesis => claim".

<A:i> is a number that depends on the index i, <A> one that does not. <V> and <W> are vectors,
<R> and <S> random numbers, <F:i> is a condition, and <L> and <H> are ends of a range.
"""
# ruff: noqa: E501

# Each name has one type in all generated claims. The others are real.
TYPES = {
    **dict.fromkeys(("m", "n", "k"), "integer"),
    **dict.fromkeys(("u", "v"), "vector"),
    **dict.fromkeys(("a", "b", "p"), "integer -> real"),
    **dict.fromkeys(("w", "z"), "integer -> vector"),
    **dict.fromkeys(("X", "Y"), "random"),
    "N": "integer -> integer",
    "M": "integer, integer -> real",
    **dict.fromkeys(("d", "h"), "integer -> real"),  # given by formulas, so that they have tails
    "phi": "real -> real",
    "f": "vector -> real",
    "g": "vector -> vector",
    "G": "random vector",
    "Z": "integer -> random",
}

SCHEMAS = {
    "sums": """
sum(<A:i> + <C>*<B:i> for i in <L>..<H>) == sum(<A:i> for i in <L>..<H>) + <C>*sum(<B:j> for j in <L>..<H>)
<L> <= <H> + 1 => sum(<C> for i in <L>..<H>) == (<H> - <L> + 1)*<C>
<H> < <L> => sum(<A:i> for i in <L>..<H>) == 0
<L> <= <H> => sum(<A:i> for i in <L>..<H>) == sum(<A:i> for i in <L>..<H> - 1) + <A:<H>>
<L> <= <H> => sum(<A:i> for i in <L>..<H>) == <A:<L>> + sum(<A:i> for i in <L> + 1..<H>)
<L> <= k <= <H> => sum(<A:i> for i in <L>..<H>) == sum(<A:i> for i in <L>..k) + sum(<A:i> for i in k + 1..<H>)
sum(<A:i + 1> for i in <L>..<H>) == sum(<A:j> for j in <L> + 1..<H> + 1)
sum(<A:k - i> for i in <L>..<H>) == sum(<A:j> for j in k - <H>..k - <L>)
<L> <= <H> + 1 => sum(<A:i + 1> - <A:i> for i in <L>..<H>) == <A:<H> + 1> - <A:<L>>
all(<A:i> <= <B:i> for i in <L>..<H>) => sum(<A:i> for i in <L>..<H>) <= sum(<B:i> for i in <L>..<H>)
<L> <= <H>; all(a(i) < <B:i> for i in <L>..<H>) => sum(a(i) for i in <L>..<H>) < sum(<B:i> for i in <L>..<H>)
sum(<A:i>^2 for i in <L>..<H>) >= 0
<L> <= k <= <H>; all(a(i) >= 0 for i in <L>..<H>) => a(k) <= sum(a(i) for i in <L>..<H>)
abs(sum(<A:i> for i in <L>..<H>)) <= sum(abs(<A:i>) for i in <L>..<H>)
sum(<A:i>*<B:i> for i in <L>..<H>)^2 <= sum(<A:i>^2 for i in <L>..<H>)*sum(<B:i>^2 for i in <L>..<H>)
<L> <= <H>; all(<A:i> <= c for i in <L>..<H>) => mean(<A:i> for i in <L>..<H>) <= c
<L> <= <H> + 1 => Sum(<A:i>, (i, <L>, <H>)) == sum(<A:i> for i in <L>..<H>)
all(a(i) > 0 for i in <L>..<H>) => sum(<A:i>*a(i)/a(i) for i in <L>..<H>) == sum(<A:i> for i in <L>..<H>)
sum(<A:i> for i in 1..3) == <A:1> + <A:2> + <A:3>
""",
    "filters": """
sum(<A:i> for i in <L>..<H> if <F:i>) + sum(<A:i> for i in <L>..<H> if not <F:i>) == sum(<A:i> for i in <L>..<H>)
all(a(i) >= 0 for i in <L>..<H>) => sum(a(i) for i in <L>..<H> if <F:i>) <= sum(a(i) for i in <L>..<H>)
n >= 0 => 0 <= sum(1 for i in 1..n if <F:i>) <= n
<L> <= k <= <H> => sum(<A:i> for i in <L>..<H> if i == k) == <A:k>
sum(1/<A:i>^2 for i in <L>..<H> if <A:i> != 0) >= 0
c > 0; all(a(i) >= 0 for i in <L>..<H>) => c*sum(1 for i in <L>..<H> if a(i) >= c) <= sum(a(i) for i in <L>..<H>)
all(not <F:i> for i in <L>..<H>) => sum(<A:i> for i in <L>..<H> if <F:i>) == 0
prod(<A:i> for i in <L>..<H> if <A:i> > 0) > 0
""",
    "nested sums": """
sum(<A:i>*<B:j> for i in <L>..<H> for j in 1..k) == sum(<A:i> for i in <L>..<H>)*sum(<B:i> for i in 1..k)
sum(<D:i,j> for i in <L>..<H> for j in 1..k) == sum(<D:i,j> for j in 1..k for i in <L>..<H>)
sum(<D:i,j> for i in 1..n for j in 1..i) == sum(<D:i,j> for j in 1..n for i in j..n)
sum(sum(<A:i> for j in 1..i) for i in 1..n) == sum(i*<A:i> for i in 1..n)
sum(<A:i>*sum(<B:i> for i in 1..k) for i in <L>..<H>) == sum(<A:j> for j in <L>..<H>)*sum(<B:j> for j in 1..k)
sum(sum(<A:i> for i in 1..i) for i in 1..n) == sum(<A:j> for i in 1..n for j in 1..i)
all(M(i, j) >= 0 for i in 1..n for j in 1..i) => sum(M(i, j) for i in 1..n for j in 1..i) >= 0
sum(<D:i,j> - <D:j,i> for i in <L>..<H> for j in <L>..<H>) == 0
""",
    "products": """
prod(<A:i>*<B:i> for i in <L>..<H>) == prod(<A:i> for i in <L>..<H>)*prod(<B:i> for i in <L>..<H>)
<H> < <L> => prod(<A:i> for i in <L>..<H>) == 1
n >= 0 => prod(<C> for i in 1..n) == <C>^n
<L> <= <H> => prod(<A:i> for i in <L>..<H>) == <A:<H>>*prod(<A:i> for i in <L>..<H> - 1)
all(a(i) > 0 for i in <L>..<H>) => prod(a(i) for i in <L>..<H>) > 0
all(0 <= a(i) <= <B:i> for i in <L>..<H>) => prod(a(i) for i in <L>..<H>) <= prod(<B:i> for i in <L>..<H>)
prod(exp(<A:i>) for i in <L>..<H>) == exp(sum(<A:i> for i in <L>..<H>))
<L> <= <H> + 1 => Product(<A:i>, (i, <L>, <H>)) == prod(<A:i> for i in <L>..<H>)
n >= 0 => <C>^(n + 1) == <C>*<C>^n
n >= 0; x >= 0 => x^n >= 0
x != 0 => x^(n + m) == x^n*x^m
n >= 0 => <C>^(2*n) >= 0
""",
    "extremes": """
<L> <= k <= <H> => <A:k> <= max(<A:i> for i in <L>..<H>)
<L> <= k <= <H> => min(<A:i> for i in <L>..<H>) <= <A:k>
<L> <= <H>; all(<A:i> <= c for i in <L>..<H>) => max(<A:i> for i in <L>..<H>) <= c
<L> <= <H> => min(<A:i> for i in <L>..<H>) <= mean(<A:i> for i in <L>..<H>)
n >= 1 => sum(<A:i> for i in 1..n) <= n*max(<A:i> for i in 1..n)
<L> <= <H> => max(<A:i> + <B:i> for i in <L>..<H>) <= max(<A:i> for i in <L>..<H>) + max(<B:i> for i in <L>..<H>)
<L> <= <H> => any(<A:j> == max(<A:i> for i in <L>..<H>) for j in <L>..<H>)
<L> <= k <= <H>; <F:k> => <A:k> <= max(<A:i> for i in <L>..<H> if <F:i>)
max(<A:i> for i in 1..2) == Max(<A:1>, <A:2>)
""",
    "vectors": """
norm(<V> + <W>)^2 == norm(<V>)^2 + 2*dot(<V>, <W>) + norm(<W>)^2
dot(<V>, <W>) <= norm(<V>)*norm(<W>)
norm(<V> + <W>) <= norm(<V>) + norm(<W>)
norm(<C>*<V>) == abs(<C>)*norm(<V>)
c > 0 => 2*dot(<V>, <W>) <= c*norm(<V>)^2 + norm(<W>)^2/c
norm(<V> - <W>) == 0 => <V> == <W>
<V> != 0 => norm(<V>/norm(<V>)) == 1
v == <V> => dot(v, <W>) == dot(<W>, <V>)
dot(<W>, sum(<V:i> for i in <L>..<H>)) == sum(dot(<V:i>, <W>) for i in <L>..<H>)
norm(sum(<V:i> for i in <L>..<H>)) <= sum(norm(<V:i>) for i in <L>..<H>)
<L> <= <H> + 1 => sum(<V:i + 1> - <V:i> for i in <L>..<H>) == <V:<H> + 1> - <V:<L>>
norm(sum(<V:i> for i in <L>..<H>))^2 == sum(dot(<V:i>, <V:j>) for i in <L>..<H> for j in <L>..<H>)
c != 0; c*u == <V> => u == <V>/c
""",
    "functions": """
all(phi(s) <= phi(t) for s, t in real if s <= t); x <= <C> => phi(x) <= phi(<C>)
all(phi(s) < phi(t) for s, t in real if s < t); phi(x) <= phi(<C>) => x <= <C>
all(phi(s) >= 0 for s in real) => sum(phi(<A:i>) for i in <L>..<H>) >= 0
all(phi(s) >= 0 for s in real if s >= 0); x >= 0 => phi(x + <C>^2) >= 0
x == <C> => phi(x) == phi(<C>)
all(abs(phi(s) - phi(t)) <= c*abs(s - t) for s, t in real) => phi(x + 1) <= phi(x) + c
all(f(t) >= f(s) + dot(g(s), t - s) for s, t in vector) => dot(g(<V>) - g(<W>), <V> - <W>) >= 0
all(f(t) >= f(s) + dot(g(s), t - s) for s, t in vector); g(u) == 0 => f(u) <= f(<V>)
c > 0; all(f(t) <= f(s) + dot(g(s), t - s) + c/2*norm(t - s)^2 for s, t in vector) => f(u - g(u)/c) <= f(u)
all(phi(s) == phi(-s) for s in real) => phi(x - <C>) == phi(<C> - x)
""",
    "quantifiers": """
<L> <= k <= <H>; all(<F:i> for i in <L>..<H>) => <F:k>
<L> <= k <= <H>; <F:k> => any(<F:i> for i in <L>..<H>)
<L> <= <H>; all(<F:i> for i in <L>..<H>) => any(<F:i> for i in <L>..<H>)
<H> < <L> => all(<F:i> for i in <L>..<H>)
not any(<F:i> for i in <L>..<H>) => all(not <F:j> for j in <L>..<H>)
all(<F:i> for i in <L>..<H> + 1) => all(<F:i + 1> for i in <L>..<H>)
any(all(<D:i,j> >= 0 for j in 1..k) for i in 1..n) => all(any(<D:i,j> >= 0 for i in 1..n) for j in 1..k)
all(<F:i> for i in <L>..<H>) or any(not <F:i> for i in <L>..<H>)
all(s^2 + <C>^2 >= 2*s*<C> for s in real)
all(s^2 >= s for s in integer)
n > m => n >= m + 1
N(k) > 0 => N(k)^2 >= N(k) >= 1
any(a(i) > <C> for i in <L>..<H>); all(a(i) <= b(i) for i in <L>..<H>) => any(b(i) > <C> for i in <L>..<H>)
""",
    "means": """
Mean(<R> + <C>*<S>) == Mean(<R>) + <C>*Mean(<S>)
X <= <R> => Mean(X) <= Mean(<R>)
X > 0 => Mean(X) > 0
Var(<R>) == Mean(<R>^2) - Mean(<R>)^2
Mean(<R>)^2 <= Mean(<R>^2)
Var(<C>*<R> + x) == <C>^2*Var(<R>)
abs(Mean(<R>)) <= Mean(abs(<R>))
Mean(<R>*Mean(<S>)) == Mean(<R>)*Mean(<S>)
Mean(sum(<R:i> for i in <L>..<H>)) == sum(Mean(<R:i>) for i in <L>..<H>)
Mean(dot(G, <V>)) == dot(Mean(G), <V>)
Mean(norm(G - <V>)^2) == Mean(norm(G)^2) - 2*dot(Mean(G), <V>) + norm(<V>)^2
X == <C> => Mean(X*<R>) == <C>*Mean(<R>)
X == Y => Mean(phi(X)) == Mean(phi(Y))
all(phi(s) <= c for s in real) => Mean(phi(<R>)) <= c
Mean(<R>*<S>)^2 <= Mean(<R>^2)*Mean(<S>^2)
X >= Mean(Y) => X + <R>^2 >= Mean(Y)
""",
    "probabilities": """
0 <= P(<R> > <C>) <= 1
P(<R> > <C>) + P(<R> <= <C>) == 1
P(<R> > x or <S> > y) <= P(<R> > x) + P(<S> > y)
P(<R> > x and <S> > y) <= P(<R> > x)
x <= y => P(<R> >= y) <= P(<R> >= x)
X <= <R> => P(X > <C>) <= P(<R> > <C>)
X >= 0; c > 0 => P(X >= c) <= Mean(X)/c
c > 0 => P(abs(<R> - Mean(<R>)) >= c) <= Var(<R>)/c^2
P(any(<R:i> > c for i in <L>..<H>)) <= sum(P(<R:i> > c) for i in <L>..<H>)
X < <C> => P(X >= <C>) == 0
Mean(Piecewise((<C>, <R> > 0), (0, True))) == <C>*P(<R> > 0)
""",
    "induction": """
n >= 0; all(a(i + 1) <= a(i) + <C> for i in 0..n - 1) => a(n) <= a(0) + n*<C>
n >= m; all(a(i + 1) >= a(i) for i in m..n - 1) => a(n) >= a(m)
n >= 0; c >= 0; all(a(i + 1) <= c*a(i) for i in 0..n - 1) => a(n) <= c^n*a(0)
n >= 0; all(a(i + 1) == a(i) + <B:i> for i in 0..n - 1) => a(n) == a(0) + sum(<B:i> for i in 0..n - 1)
a(0) >= 0; all(a(i + 1) >= a(i)*<B:i>^2 for i in 0..n - 1) => all(a(i) >= 0 for i in 0..n)
n >= 0; w(0) == 0; all(w(i + 1) == w(i) + z(i) for i in 0..n - 1) => w(n) == sum(z(i) for i in 0..n - 1)
n >= 0 => 2*sum(i for i in 1..n) == n*(n + 1)
n >= 0 => (1 - x)*sum(x^i for i in 0..n - 1) == 1 - x^n
n >= 0; x >= -1 => (1 + x)^n >= 1 + n*x
n >= 1 => 2^n >= 2*n
n >= 1 => sum(1/(i*(i + 1)) for i in 1..n) == n/(n + 1)
n >= 1; a(1) <= c; all(a(i) <= a(i - 1) for i in 2..n) => sum(a(i) for i in 1..n) <= n*c
n >= 0; a(0) == 0; a(1) == 0; all(a(i + 2) == a(i + 1) + a(i) for i in 0..n - 2) => a(n) == 0
""",
    "limits": """
eventually(d(t) > <C> for t in integer); eventually(h(t) >= 0 for t in integer) => eventually(d(t) + h(t) > <C> for t in integer)
all(d(t) >= <C> for t in integer if t >= k) => eventually(d(t) >= <C> for t in integer)
eventually(d(t) <= <C> for t in integer) => eventually(d(t + 1) <= <C> for t in integer)
eventually(d(t) > <C> for t in integer) => not eventually(d(t) <= <C> for t in integer)
eventually(t > <C> for t in integer)
limit(d(t) for t in integer) == x; x > <C> => eventually(d(t) > <C> for t in integer)
limit(d(t) for t in integer) == x; all(d(t) >= <C> for t in integer) => x >= <C>
limit(d(t) for t in integer) == x; limit(h(t) for t in integer) == y => limit(d(t) + h(t) for t in integer) == x + y
limit(<C> + 1/t for t in integer) == <C>
""",
}

# A true lemma, then a claim that would follow if the lemma could be used where it cannot.
TRAPS = """
Mean(c*X) == c*Mean(X) | Mean(Y*<R>) == Y*Mean(<R>)
Mean(c) == c | Mean(<R>) == <R>
Var(c) == 0 | Var(<R>) == 0
X >= 0; c > 0 => P(X >= c) <= Mean(X)/c | X >= 0; Y > 0 => P(X >= Y) <= Mean(X)/Y
X >= 0 => Mean(X) >= 0 | all(Piecewise((Mean(X), X >= 0), (0, True)) >= 0 for i in 1..1)
n^2 >= n | <C>^2 >= <C>
n > 0 => n >= 1 | x > 0 => x >= 1
n >= 0 => sum(c for i in 1..n) == n*c | n >= 0 => all(sum(<A:i> for i in 1..n) == n*<A:i> for i in 1..n)
sum(c*a(i) for i in 1..n) == c*sum(a(i) for i in 1..n) | all(sum(b(i)*a(i) for i in 1..n) == b(i)*sum(a(j) for j in 1..n) for i in 1..n)
any(s > x for s in real) | any(s > s + <C>^2 for s in 1..2)
x != 0 => x/x == 1 | <C>/<C> == 1
all(a(i) >= 0 for i in 1..n) => sum(a(i) for i in 1..n) >= 0 | all(a(i) >= 0 for i in 1..m) => sum(a(i) for i in 1..n) >= 0
"""
