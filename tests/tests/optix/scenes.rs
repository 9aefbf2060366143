//! Random scenes, closed meshes and geometry that is no good, on every emulated GPU.

use std::{array, collections::BTreeSet, f32::consts::TAU};

use carmine_tests::{check_each, libraries::rounds, optix::*, sweep};
use fastrand::Rng;

use crate::{
    model::{Ball, IDENTITY, Instance, Matrix, Node, Part, Point, Primitives},
    probe::{PROBE, Ray},
    role, run_in_child, test_name,
};

const CURVES: [OptixPrimitiveType; 5] = [
    OPTIX_PRIMITIVE_TYPE_ROUND_LINEAR,
    OPTIX_PRIMITIVE_TYPE_ROUND_QUADRATIC_BSPLINE,
    OPTIX_PRIMITIVE_TYPE_ROUND_CUBIC_BSPLINE,
    OPTIX_PRIMITIVE_TYPE_ROUND_CATMULLROM,
    OPTIX_PRIMITIVE_TYPE_ROUND_CUBIC_BEZIER,
];

pub struct Random {
    pub numbers: Rng,
    /// The primitive indices that are taken.
    primitives: u32,
}

impl Random {
    pub fn new(seed: u64) -> Self {
        Self { numbers: Rng::with_seed(seed), primitives: 0 }
    }

    fn between(&mut self, low: f32, high: f32) -> f32 {
        low + self.numbers.f32() * (high - low)
    }

    fn near(&mut self, centre: Point, reach: f32) -> Point {
        centre.map(|it| it + self.between(-reach, reach))
    }

    fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.numbers.usize(..choices.len())]
    }

    pub fn triangles(&mut self, count: usize) -> Vec<[Point; 3]> {
        let one = |_| {
            let centre = self.near([0.0; 3], 3.0);
            array::from_fn(|_| self.near(centre, 0.7))
        };
        (0..count).map(one).collect()
    }

    fn balls(&mut self, count: usize) -> Vec<Ball> {
        (0..count)
            .map(|_| {
                [3.0, 3.0, 3.0, 0.0]
                    .map(|it| if it > 0.0 { self.between(-it, it) } else { self.between(0.1, 0.6) })
            })
            .collect()
    }

    /// Strands that wander, but never turn within their own radius.
    fn curves(&mut self, ty: OptixPrimitiveType) -> Primitives {
        let is_closed = ty != OPTIX_PRIMITIVE_TYPE_ROUND_LINEAR && self.numbers.bool();
        let (mut points, mut starts) = (Vec::new(), Vec::new());
        for _ in 0..8 {
            let (mut at, axis) = (self.near([0.0; 3], 2.0), self.numbers.usize(..3));
            starts.extend((points.len() as u32..).take(3));
            for _ in 0..6 {
                at[axis] += 0.7;
                at = self.near(at, 0.25);
                points.push([
                    at[0],
                    at[1],
                    at[2],
                    if is_closed { 0.2 } else { self.between(0.1, 0.25) },
                ]);
            }
        }
        Primitives::Curves(ty, points, starts, is_closed)
    }

    /// `kind` is below 8.
    fn geometry(&mut self, kind: usize) -> Node {
        let part = |_| {
            let primitives = match kind {
                0 => Primitives::Triangles(self.triangles(150)),
                1 => Primitives::Custom(self.balls(30)),
                2 => Primitives::Spheres(self.balls(20)),
                _ => self.curves(CURVES[kind - 3]),
            };
            self.primitives += 200;
            let flags = (0..if kind < 3 { self.numbers.u32(1..4) } else { 1 })
                .map(|_| self.numbers.u32(..8))
                .collect();
            Part { primitives, first_primitive: self.primitives, flags }
        };
        Node::Geometry((0..2).map(part).collect())
    }

    /// A turn, a scale that may mirror, and a shift.
    fn matrix(&mut self, reach: f32) -> Matrix {
        let ((sine, cosine), axis) = (self.between(0.0, TAU).sin_cos(), self.numbers.usize(..3));
        let turn = [[1.0, 0.0, 0.0], [0.0, cosine, -sine], [0.0, sine, cosine]];
        let scale = [0; 3].map(|_| self.between(0.7, 1.3) * self.one_of(&[1.0, 1.0, -1.0]));
        array::from_fn(|at| match (at / 4, at % 4) {
            (_, 3) => self.between(-reach, reach),
            (row, column) => turn[(row + axis) % 3][(column + axis) % 3] * scale[column],
        })
    }

    fn instance(&mut self, child: Node, reach: f32) -> Instance {
        let flags = self.numbers.u32(..4)
            | self.one_of(&[
                0,
                OPTIX_INSTANCE_FLAG_DISABLE_ANYHIT.0,
                OPTIX_INSTANCE_FLAG_ENFORCE_ANYHIT.0,
            ]);
        Instance {
            offset: self.numbers.u32(..16),
            mask: self.numbers.u32(..256) | 1,
            flags: if matches!(child, Node::Geometry(_)) { flags } else { 0 },
            ..Instance::of(child, self.matrix(reach), self.numbers.u32(..1 << 28))
        }
    }

    /// Every kind of geometry, each under one instance, two, or two and a transform.
    fn scene(&mut self) -> Node {
        let mut branch = |kind| {
            let mut node = self.geometry(kind);
            let levels = self.numbers.u32(..3);
            if levels > 0 {
                node = Node::Instances(
                    (0..1 + levels).map(|_| self.instance(node.clone(), 2.0)).collect(),
                );
            }
            if levels > 1 {
                node = Node::Transform(self.matrix(1.0), node.into());
            }
            self.instance(node, 6.0)
        };
        Node::Instances((0..8).map(&mut branch).collect())
    }

    /// They cross the cube of that reach. Some run along an axis, and some start behind their origin.
    pub fn rays(&mut self, count: usize, reach: f32) -> Vec<Ray> {
        let one = |_| {
            let mut ray =
                Ray::towards(self.near([0.0; 3], 1.5 * reach), self.near([0.0; 3], reach));
            (0..self.one_of(&[0, 0, 0, 1, 2]))
                .for_each(|axis| ray.direction[axis] = self.one_of(&[0.0, -0.0]));
            let faces = self.one_of(&[
                0,
                OPTIX_RAY_FLAG_CULL_BACK_FACING_TRIANGLES.0,
                OPTIX_RAY_FLAG_CULL_FRONT_FACING_TRIANGLES.0,
            ]);
            let any_hit = [
                OPTIX_RAY_FLAG_DISABLE_ANYHIT,
                OPTIX_RAY_FLAG_ENFORCE_ANYHIT,
                OPTIX_RAY_FLAG_CULL_DISABLED_ANYHIT,
                OPTIX_RAY_FLAG_CULL_ENFORCED_ANYHIT,
            ];
            Ray {
                tmin: self.one_of(&[0.0, 0.0, 0.4, -0.3]),
                tmax: self.one_of(&[1e30, 1e30, 0.8]),
                mask: self.one_of(&[255, 255, 1, 6]),
                flags: faces | any_hit.get(self.numbers.usize(..8)).map_or(0, |it| it.0),
                offset: self.numbers.u32(..4),
                stride: self.numbers.u32(..4),
                ..ray
            }
        };
        (0..count).map(one).collect()
    }
}

fn random_scenes(seed: u64) {
    let (mut random, mut types) = (Random::new(seed), BTreeSet::new());
    for _ in 0..rounds() {
        let (scene, rays) = (random.scene(), random.rays(1500, 6.0));
        types.extend(PROBE.check(&scene, &rays).iter().map(|it| it.ty));
        let (alone, rays) = (random.geometry(0), random.rays(300, 3.0));
        assert!(PROBE.check(&alone, &rays).iter().filter(|it| it.ty != 0).count() > 30);
    }
    assert_eq!(types.len(), 9, "a miss and each kind of primitive must come up: {types:x?}");
}

/// Rays from inside a closed mesh, aimed at its vertices and along its edges.
fn no_ray_escapes(seed: u64) {
    const STEPS: usize = 12;
    let mut random = Random::new(seed);
    for (centre, bumps) in [([0.0; 3], 0.0), ([1000.0, -300.0, 7.0], 0.2)] {
        // The faces of a cube, cut into squares, with each point of the grid moved in its own way.
        let point = |grid: [usize; 3]| {
            let mut own = Random::new(seed + grid.iter().fold(0, |all, &it| 99 * all + it as u64));
            own.near(
                array::from_fn(|axis| centre[axis] + grid[axis] as f32 - STEPS as f32 / 2.0),
                bumps,
            )
        };
        let mut triangles = Vec::new();
        for (face, square) in
            (0..6).flat_map(|face| (0..STEPS * STEPS).map(move |square| (face, square)))
        {
            let [a, b, c, d] = [[0, 0], [1, 0], [1, 1], [0, 1]].map(|[u, v]| {
                let mut grid = [face / 3 * STEPS, square / STEPS + u, square % STEPS + v];
                grid.rotate_left(face % 3);
                point(grid)
            });
            triangles.extend([[a, b, c], [a, c, d]]);
        }
        let rays = Vec::from_iter(triangles.iter().flat_map(|&[a, b, _]| {
            let (along, inside) = (random.numbers.f32(), random.near(centre, 5.0));
            let on_edge = array::from_fn(|axis| a[axis] + along * (b[axis] - a[axis]));
            [Ray::towards(centre, a), Ray::towards(inside, b), Ray::towards(inside, on_edge)]
        }));
        let mesh = Node::Geometry(vec![Part::opaque(Primitives::Triangles(triangles))]);
        let turned = Instance::of(mesh.clone(), IDENTITY.map(|it| it * 1.000_001), 0);
        for scene in [mesh, Node::Instances(vec![turned])] {
            let mut uploads = PROBE.uploads(0);
            let handle = uploads.handle(&scene);
            let hits = PROBE.trace(&mut uploads, handle, &rays).unwrap();
            assert_eq!(hits.iter().filter(|it| it.ty == 0).count(), 0, "rays have escaped");
        }
    }
}

fn bad_geometry_hides_nothing(seed: u64) {
    let mut random = Random::new(seed);
    let mut triangles = random.triangles(120);
    for (index, triangle) in triangles.iter_mut().enumerate().step_by(2) {
        match index / 2 % 5 {
            0 => triangle[1][2] = f32::NAN,
            1 => triangle[0][0] = f32::INFINITY,
            2 => *triangle = [triangle[0]; 3],
            3 => triangle[2] = triangle[1],
            _ => *triangle = [[f32::MAX; 3], [f32::MAX, 1e38, 1e38], [1e38; 3]],
        }
    }
    let mut balls = random.balls(30);
    balls
        .iter_mut()
        .step_by(2)
        .zip([f32::NAN, -0.5, 0.0].iter().cycle())
        .for_each(|(ball, &radius)| ball[3] = radius);
    let not_a_curve = Primitives::Curves(CURVES[2], vec![[f32::NAN; 4]; 4], vec![0], false);
    let all = [
        Primitives::Triangles(triangles),
        Primitives::Triangles(Vec::new()),
        Primitives::Triangles(vec![[[f32::NAN; 3]; 3]; 9]),
        Primitives::Spheres(balls.clone()),
        Primitives::Custom(balls),
        not_a_curve,
    ];
    let geometry = all.map(|it| Node::Geometry(vec![Part::opaque(it)]));
    let mut instances = Vec::from_iter(
        geometry
            .iter()
            .chain(&[Node::Null, Node::Instances(Vec::new())])
            .map(|it| Instance::of(it.clone(), IDENTITY, 1)),
    );
    instances.extend(
        [[0.0; 12], [f32::NAN; 12]].map(|matrix| Instance::of(geometry[0].clone(), matrix, 2)),
    );
    let mut rays = random.rays(300, 3.0);
    rays[0].origin[1] = f32::NAN;
    rays[1].direction = [0.0; 3];
    rays[2].direction[0] = f32::INFINITY;
    rays[3].tmin = 2e30;
    let hits = PROBE.check(&Node::Instances(instances), &rays);
    assert!(
        hits[..4].iter().all(|it| it.ty == 0) && hits.iter().filter(|it| it.ty != 0).count() > 20
    );
    assert!(PROBE.check(&Node::Null, &rays).iter().all(|it| it.ty == 0));
}

#[test]
fn every_gpu_finds_the_hits_of_the_model() {
    if let Some(seed) = role() {
        let seed = seed.parse().unwrap();
        return [random_scenes, no_ray_escapes, bad_geometry_hides_nothing]
            .iter()
            .for_each(|it| it(seed));
    }
    let (test, first) = (test_name(), sweep::seed() as usize);
    check_each(sweep::all_gpus().iter().enumerate(), |(index, gpu)| {
        let mut outcome = run_in_child(&test, gpu, &(first + index).to_string());
        outcome.stderr += &format!("This was {gpu}, with the seed {}.", first + index);
        assert!(outcome.success().stdout.contains("1 passed"));
    });
}
