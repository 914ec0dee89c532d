create table product (product_id int primary key, name text not null, price numeric(8, 2) not null);
insert into product select n, 'Product ' || n, 10 from generate_series(1, 1000) n;
