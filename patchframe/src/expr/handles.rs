//! The structs of handles that a verb's closure takes and returns.

use super::arena::{self, Scope};
use super::{Expr, Func, Level, Node, PerGroup, PerRow};
use crate::error::{Result, ensure, error};
use crate::schema::internal::{Cursor, Layout, Slot, View};
use crate::schema::matching::{AllIn, AsDeclared, Implies, NotAtAll};
use crate::schema::{ErasedCols, FieldInfo, Nullability, Record, Schema, Value};
use crate::util::sealed::{Seal, Sealed};

/// `S` with each field of type `T` replaced by an [`Expr<T>`].
pub type Cols<S> = <S as Schema>::Fields<PerRow>;
/// `S` with each field of type `T` replaced by an [`Agg<T>`](super::Agg).
pub type Aggs<S> = <S as Schema>::Fields<PerGroup>;

impl<L: Level> View for L {
    type Handle<T: Value> = Expr<T, L>;

    fn handle<T: Value>(slot: Slot) -> Expr<T, L> {
        Expr::at(slot)
    }

    fn slot<T: Value>(handle: Expr<T, L>) -> Slot {
        handle.0
    }

    fn composite(parts: &[Slot]) -> Slot {
        arena::call(Ok(Func::Composite), parts)
    }
}

/// A closure that holds no handle of another verb: any closure that is `Send`.
#[diagnostic::on_unimplemented(
    message = "this closure holds a handle from outside it, or something else that is not `Send`",
    label = "use only this closure's own handles",
    note = "a handle means a column only in the verb that gave it; to share an expression, \
            write a function of `Cols<S>`"
)]
pub trait SelfContained {}

#[diagnostic::do_not_recommend]
impl<F: Send> SelfContained for F {}

/// Runs a verb's closure over `fields`, and lets `finish` take the trees out of what it returns.
pub fn with_cols<S: Schema, R, T>(
    fields: &[FieldInfo],
    closure: impl FnOnce(Cols<S>) -> R,
    finish: impl FnOnce(R) -> Result<T>,
) -> Result<T> {
    let scope = Scope::open(fields);
    finish(closure(scope.handles(fields, S::handles::<PerRow>)))
}

/// A [`Cols`] or an [`Aggs`] struct, which names the schema that it builds. Sealed.
#[diagnostic::on_unimplemented(
    message = "expected a struct of `{V}` expressions, found `{Self}`",
    note = "write `Cols::<Schema> {{ .. }}` for rows, and `Aggs::<Schema> {{ .. }}` for groups"
)]
pub trait Handles<V: View>: Sealed {
    /// The schema built.
    type Schema: Record;
    #[doc(hidden)]
    fn fields(self) -> <Self::Schema as Schema>::Fields<V>;

    /// The tree of each field, in order.
    #[doc(hidden)]
    fn nodes(self) -> Result<Vec<Node>>
    where
        Self: Sized,
    {
        let mut named = Vec::new();
        Self::Schema::slots::<V>(self.fields(), &mut named);
        named
            .into_iter()
            .map(|(name, slot)| arena::node(slot).map_err(|e| e.in_field(&name)))
            .collect()
    }
}

#[doc(hidden)]
pub fn list_slots<S: Schema>(cols: Cols<S>, out: &mut Vec<Slot>) {
    let mut named = Vec::new();
    S::slots::<PerRow>(cols, &mut named);
    out.extend(named.into_iter().map(|(_, slot)| slot));
}

/// A schema with at least the fields of `T`, matched by name. Sealed.
///
/// It implies `Contains<U>` for every `U` whose fields are among the first 16 of `T`, so a function
/// with this bound can [`select`](crate::Dataset::select) such a struct, or call one that needs it.
///
/// ```
/// use patchframe::prelude::*;
///
/// #[derive(Schema)]
/// struct Scored { score: f32 }
///
/// fn best<S: Contains<Scored>>(rows: &Dataset<S>) -> Result<S> {
///     rows.sort_by(|c| S::view(c).score.desc())?.row(0)
/// }
///
/// #[derive(Schema)]
/// struct Call { id: u8, score: f32 }
///
/// let calls = Dataset::from_rows([Call { id: 1, score: 0.2 }, Call { id: 2, score: 0.9 }])?;
/// assert_eq!(best(&calls)?.id, 2);
/// # Ok::<(), patchframe::Error>(())
/// ```
pub trait Contains<T: Record>: Schema<Names: Implies<T::Listed<()>, AsDeclared>> {
    #[doc(hidden)]
    const SEAL: Seal;

    /// The handles of just those fields.
    fn view(cols: Cols<Self>) -> Cols<T> {
        let (mut named, mut wanted) = (Vec::new(), Layout::default());
        Self::slots::<PerRow>(cols, &mut named);
        // A field that lost a collision is shadowed, or has another name now.
        named.retain(|(name, slot)| {
            arena::fields(*slot, 1, |f| Ok(!f[0].shadowed && f[0].name() == name)).unwrap_or(true)
        });
        T::describe(&mut wanted);
        let slot = &|at: usize| {
            let name = wanted.fields[at].name();
            let missing =
                || arena::store(Err(error!(SchemaMismatch, "there is no field `{name}`")));
            named.iter().find(|(own, _)| *own == name).map_or_else(missing, |(_, slot)| *slot)
        };
        T::handles::<PerRow>(&mut Cursor { fields: &wanted.fields, slot, at: 0 })
    }
}

impl<T: Record<Wanted: AllIn<S, AsDeclared>>, S> Contains<T> for S
where
    S: Schema<Names: Implies<T::Listed<()>, AsDeclared>>,
{
    const SEAL: Seal = Seal(());
}

/// A schema with none of the field names of `T`: the bound that lets generic code add them. Sealed.
///
/// ```
/// use patchframe::expr::Lacks;
/// use patchframe::prelude::*;
///
/// #[derive(Schema)]
/// struct Trade { price: f64, size: f64 }
/// #[derive(Schema)]
/// struct Cost { cost: f64 }
///
/// fn costed<S: Contains<Trade> + Lacks<Cost>>(rows: &Dataset<S>) -> Result<Dataset<With<S, Cost>>> {
///     rows.extend(|c| Cols::<Cost> { cost: S::view(c).price * S::view(c).size })
/// }
///
/// let trades = Dataset::from_rows([Trade { price: 2.5, size: 4.0 }])?;
/// assert_eq!(costed(&trades)?.column(|c| c.cost)?[0], 10.0);
/// # Ok::<(), patchframe::Error>(())
/// ```
pub trait Lacks<T: Record>: Schema<Names: Implies<T::Listed<()>, NotAtAll>> {
    #[doc(hidden)]
    const SEAL: Seal;
}

impl<T: Record<Wanted: AllIn<S, NotAtAll>>, S> Lacks<T> for S
where
    S: Schema<Names: Implies<T::Listed<()>, NotAtAll>>,
{
    const SEAL: Seal = Seal(());
}

impl<V: View> ErasedCols<V> {
    /// The field called `name`. The verb fails unless it exists and holds `T`s.
    ///
    /// A field that may be null can be taken without its `Option`; the verb then fails at a null.
    pub fn col<T: Value>(self, name: &str) -> V::Handle<T> {
        V::handle(arena::store(arena::fields(self.first, self.len, |fields| {
            let at = FieldInfo::find(fields, name)?;
            let (wanted, found) = (T::kind(), &fields[at]);
            let fits = wanted.accepts(&found.kind);
            ensure!(
                fits,
                SchemaMismatch,
                "field `{name}` is `{}`, not `{wanted}`",
                found.type_name()
            );
            let field = Node::field(self.first.index as usize + at);
            match found.nullable && !T::Null::NULLABLE && !V::OPTIONAL {
                true => field.then(Func::Required(Some(found.name.clone()))),
                false => Ok(field),
            }
        })))
    }
}
