//! Chooses types.

use shakedown_ir::declare::{Containers, Elements, TypeSet};
use shakedown_ir::{Attribute, Container, Dim, FloatKind, Result, Shaped, Signedness, Strided, Type, TypeKind};

use super::builder::Builder;
use super::features::Features;

/// What arithmetic works on, and `arith.constant` can make.
pub(super) const ARITHMETIC: Elements = Elements::SIGNLESS_OR_INDEX.union(Elements::FLOAT);
/// The same without `index`, for ops that need a bit width.
pub(super) const SIZED: Elements = Elements::SIGNLESS.union(Elements::FLOAT);

impl Builder<'_> {
    /// One of `elements`; most often one that is in use, so that ops form chains.
    pub(super) fn element(&mut self, elements: Elements) -> Result<Type> {
        if !self.pick.one_in(4)
            && let Some(known) = self.find(|known| elements.admits(known.ty.element_or_self()))
        {
            return Ok(known.ty.element_or_self().clone());
        }
        self.new_element(elements)
    }

    pub(super) fn new_element(&mut self, elements: Elements) -> Result<Type> {
        use Elements as E;
        const PLAIN: [E; 9] =
            [E::I32, E::I64, E::INDEX, E::F32, E::I8, E::I32, E::OTHER_FLOAT, E::I1, E::OTHER_SIGNLESS];
        const RARE: [E; 3] = [E::SIGNED_OR_UNSIGNED, E::COMPLEX, E::OTHER];
        let unwanted = if self.has(Features::FLOATS) || (elements & (ARITHMETIC - E::FLOAT)).is_empty() {
            E::empty()
        } else {
            E::FLOAT
        };
        let fitting = |classes: &[E]| -> smallvec::SmallVec<[E; 9]> {
            classes.iter().copied().filter(|class| (elements - unwanted).contains(*class)).collect()
        };
        let (plain, rare) = (fitting(&PLAIN), fitting(&RARE));
        let is_rare = plain.is_empty() || !rare.is_empty() && self.has(Features::ODD_TYPES) && self.dares(6);
        let class = self.pick.among(if is_rare { &rare } else { &plain });
        class.only().map_or_else(|| self.element_of_class(class), Ok)
    }

    fn element_of_class(&mut self, class: Elements) -> Result<Type> {
        let is_odd = self.has(Features::ODD_TYPES);
        match class {
            Elements::OTHER_SIGNLESS if is_odd && self.dares(3) => Type::integer(self.pick.among(&[128, 65, 256])),
            Elements::OTHER_SIGNLESS if is_odd => Type::integer(self.pick.among(&[16, 7, 2, 4, 3, 24, 33, 63])),
            Elements::OTHER_SIGNLESS => Ok(Type::i16()),
            Elements::OTHER_FLOAT if is_odd && self.dares(3) => Ok(Type::float(self.pick.among(FloatKind::ALL))),
            Elements::OTHER_FLOAT if is_odd && self.dares(3) => Ok(Type::float(FloatKind::BF16)),
            Elements::OTHER_FLOAT if is_odd && self.pick.one_in(2) => Ok(Type::float(FloatKind::F16)),
            Elements::OTHER_FLOAT => Ok(Type::f64()),
            Elements::SIGNED_OR_UNSIGNED => {
                let signedness = self.pick.among(&[Signedness::Unsigned, Signedness::Signed]);
                Type::new(TypeKind::Integer(self.pick.among(&[8, 32, 16]), signedness))
            }
            Elements::COMPLEX => Type::new(TypeKind::Complex(self.pick.among(&[Type::f32(), Type::f64()]))),
            _ => Type::vector(&[self.pick.within(1..=4)], Type::f32()),
        }
    }

    pub(super) fn size(&mut self) -> Dim {
        if self.sometimes(Features::ODD_SHAPES, 3) {
            self.pick.among(&[None, None, Some(0), None, Some(1), Some(64)])
        } else {
            Some(self.pick.among(&[2, 4, 3, 1]))
        }
    }

    pub(super) fn rank(&mut self) -> usize {
        self.pick.among(&[1, 2, 1, 2, 0, 3, 2, 1])
    }

    pub(super) fn shape(&mut self) -> Vec<Dim> {
        (0..self.rank()).map(|_| self.size()).collect()
    }

    /// A ranked type with no layout or memory space.
    pub(super) fn plain_type(&mut self, container: Container, elements: Elements) -> Result<Type> {
        let mut shape = self.shape();
        if container == Container::Vector {
            shape.iter_mut().for_each(|size| *size = size.filter(|size| *size > 0).or(Some(8)));
        }
        ranked(container, &shape, &self.element(elements & ARITHMETIC)?)
    }

    fn shaped_type(&mut self, container: Container, elements: Elements, may_be_unranked: bool) -> Result<Type> {
        let mut shaped = parts(&self.plain_type(container, elements)?)?.clone();
        let rank = shaped.shape.as_ref().map_or(0, Vec::len);
        if self.sometimes(Features::ODD_SHAPES, 3) {
            match (container, self.pick.below(4)) {
                (Container::Vector, _) => shaped.scalable.extend(rank.checked_sub(1)),
                (_, 0) if may_be_unranked => shaped.shape = None,
                (Container::MemRef, 1) => shaped.memory_space = Some(Attribute::i64(self.pick.among(&[1, 3]))),
                (Container::MemRef, _) => {
                    let strides = (0..rank).map(|_| self.pick.among(&[None, Some(1), Some(4), Some(-1)])).collect();
                    let offset = self.pick.among(&[Some(0), None, Some(3)]);
                    shaped.layout = Some(Strided { strides, offset }.into());
                }
                (Container::Tensor, _) => shaped.element = self.new_element(elements)?,
            }
        }
        shaped.into_type()
    }

    /// The containers that this program uses of its own accord.
    fn favoured_containers(&self) -> Containers {
        let by_feature = [
            (Features::TENSOR, Containers::TENSOR),
            (Features::MEMREF, Containers::MEMREF),
            (Features::VECTOR, Containers::VECTOR),
        ];
        let on = by_feature.into_iter().filter(|(feature, _)| self.has(*feature) && !self.place.is_scalar);
        on.fold(Containers::SCALAR, |all, (_, containers)| all | containers)
    }

    /// A member of `set`; most often the type of a visible value.
    pub(super) fn type_in(&mut self, mut set: TypeSet) -> Result<Type> {
        if set.containers.intersects(self.favoured_containers()) {
            set.containers &= self.favoured_containers();
        }
        if !self.pick.one_in(4)
            && let Some(known) = self.find(|known| set.contains(&known.ty))
        {
            return Ok(known.ty);
        }
        let kinds = [
            (Containers::RANKED_TENSOR, Containers::UNRANKED_TENSOR, Container::Tensor),
            (Containers::RANKED_MEMREF, Containers::UNRANKED_MEMREF, Container::MemRef),
            (Containers::VECTOR, Containers::VECTOR, Container::Vector),
        ];
        let kinds: Vec<_> = kinds.into_iter().filter(|kind| set.containers.intersects(kind.0 | kind.1)).collect();
        if kinds.is_empty() || set.containers.contains(Containers::SCALAR) && !self.pick.one_in(3) {
            return self.new_element(set.elements);
        }
        let (with_rank, without_rank, container) = self.pick.among(&kinds);
        if !set.containers.contains(with_rank) || !set.elements.intersects(ARITHMETIC) {
            return Shaped::new(container, None, self.new_element(set.elements)?).into_type();
        }
        self.shaped_type(container, set.elements, set.containers.contains(without_rank))
    }

    /// The type of an argument.
    pub(super) fn any_type(&mut self) -> Result<Type> {
        if self.is_executable() {
            return self.type_in(ARITHMETIC.within(Containers::all()));
        }
        if self.sometimes(Features::UNKNOWN, 8) {
            return self.pick.among(&["!foreign.handle", "!foreign.box<i32>", "tuple<i1, f32>", "none"]).parse();
        }
        self.type_in(TypeSet::ANY)
    }

    /// The type of a value that leaves a region. In an executable program that is no buffer, which might be gone.
    pub(super) fn carried_type(&mut self) -> Result<Type> {
        if self.is_executable() { self.type_in(ARITHMETIC.like()) } else { self.any_type() }
    }
}

pub(super) fn ranked(container: Container, shape: &[Dim], element: &Type) -> Result<Type> {
    Shaped::new(container, Some(shape.to_vec()), element.clone()).into_type()
}

pub(super) fn parts(ty: &Type) -> Result<&Shaped> {
    ty.as_shaped().ok_or_else(|| shakedown_ir::Error::new(format!("the generator took '{ty}' for a shaped type")))
}

/// The sizes of a ranked type; none for any other.
pub(super) fn dims(ty: &Type) -> &[Dim] {
    ty.shape().unwrap_or_default()
}

/// The sizes that are static.
pub(super) fn sizes(ty: &Type) -> Vec<i64> {
    dims(ty).iter().flatten().copied().collect()
}

/// The same container, element and memory space, with another shape and no layout.
pub(super) fn reshaped(ty: &Type, shape: &[Dim]) -> Result<Type> {
    Shaped { shape: Some(shape.to_vec()), layout: None, scalable: Vec::new(), ..parts(ty)?.clone() }.into_type()
}

pub(super) fn indices(count: usize) -> impl Iterator<Item = Type> {
    std::iter::repeat_n(Type::index(), count)
}
