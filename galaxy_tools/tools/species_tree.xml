<tool id="mlsupertree_species_tree" name="mlsupertree species-tree" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="BSD-3-Clause">
    <description>a phylogeny from gene trees, by ASTRAL's coalescent criterion</description>
    <macros>
        <import>macros.xml</import>
    </macros>
    <expand macro="requirements">
        <edam_operation>operation_0323</edam_operation>
    </expand>
    <command detect_errors="exit_code"><![CDATA[@SPECIES_TREE@]]></command>
    <expand macro="manifest" datasets="trees"/>
    <inputs>
        <expand macro="trees" label="Gene trees"/>
        <expand macro="species_tree_inputs"/>
    </inputs>
    <outputs>
        <expand macro="species_tree_outputs"/>
    </outputs>
    <tests>
        <!-- IQ-TREE's trees, typed as the IUC's tool types them. Their support values weight the quartets. -->
        <test expect_num_outputs="4">
            <param name="trees" value="inputs/iqtree_alrt_ufboot.treefile" ftype="nhx"/>
            <section name="reading">
                <param name="support_field" value="2"/>
                <param name="support_scale" value="100"/>
                <param name="min_support" value="10"/>
            </section>
            <param name="extras" value="branches,replicates,summary"/>
            <expand macro="assert_output" name="output" ftype="nhx">
                <has_text_matching expression="^\(Avora_prima:[0-9.]+,Belmix_minor:[0-9.]+,\(Corvel_rubra:"/>
            </expand>
            <expand macro="assert_output" name="branches" ftype="tabular">
                <has_n_lines n="6"/>
                <has_text text="coalescent_length"/>
            </expand>
            <expand macro="assert_output" name="replicates" ftype="nhx">
                <has_n_lines n="100"/>
            </expand>
            <expand macro="assert_output" name="summary" ftype="json">
                <has_json_property_with_text property="weighting" text="nearby"/>
                <has_json_property_with_text property="support_field" text="2"/>
                <has_json_property_with_value property="support_scale" value="100.0"/>
                <has_json_property_with_value property="min_support" value="10.0"/>
            </expand>
        </test>
        <!-- Several individuals of a species, and no further outputs -->
        <test expect_num_outputs="1">
            <param name="trees" value="inputs/individuals.nwk" ftype="newick"/>
            <param name="weighting" value="none"/>
            <param name="lengths" value="coalescent"/>
            <section name="reading">
                <param name="map" value="inputs/side/map_aster.txt" ftype="txt"/>
            </section>
            <param name="extras" value_json="[]"/>
            <expand macro="assert_output" name="output" ftype="nhx">
                <has_text_matching expression="\(Eskil_major[:0-9.]*,Fenwa_nigra[:0-9.]*\)[0-9.]+:[0-9.]+"/>
                <not_has_text text="Ai1"/>
            </expand>
        </test>
        <!-- Gene families, with their duplications and the root that those give -->
        <test expect_num_outputs="3">
            <param name="trees" value="wrappers/families.nwk" ftype="txt"/>
            <param name="copies" value="paralogs"/>
            <conditional name="rooting">
                <param name="way" value="--auto-root"/>
            </conditional>
            <section name="reading">
                <param name="taxon_pattern" value="(.)_"/>
            </section>
            <param name="extras" value="duplications,summary"/>
            <expand macro="assert_output" name="summary" ftype="json">
                <has_text text="root_evidence"/>
                <has_json_property_with_value property="rooted" value="true"/>
            </expand>
            <expand macro="assert_output" name="duplications" ftype="tabular">
                <has_line_matching expression="b\d\t3\t.*\ta,b,c"/>
            </expand>
        </test>
        <!-- One species is a hybrid -->
        <test expect_num_outputs="5">
            <param name="trees" value="wrappers/hybrid.nwk" ftype="txt"/>
            <section name="conflict">
                <param name="gene_flow_fdr" value="0.01"/>
                <param name="clades" value="wrappers/clades.tsv" ftype="tabular"/>
                <param name="strong_support" value="90"/>
                <param name="bar_branches" value="b1,b2"/>
            </section>
            <param name="extras" value="gene_flow,quartet_bars,clade_votes,clade_bars"/>
            <param name="plot_format" value="svg"/>
            <expand macro="assert_output" name="gene_flow" ftype="tabular">
                <has_line_matching expression="f1\t(b\tc|c\tb)\t.*"/>
            </expand>
            <expand macro="assert_output" name="quartet_bars" ftype="svg">
                <has_text text="b2"/>
            </expand>
            <expand macro="assert_output" name="clade_votes" ftype="tabular">
                <has_line_matching expression="Hybrid pair\t.*\t30\t.*"/>
            </expand>
            <expand macro="assert_output" name="clade_bars" ftype="svg">
                <has_text text="Hybrid pair"/>
            </expand>
        </test>
        <test expect_failure="true" expect_exit_code="1">
            <param name="trees" value="inputs/bad/duplicate_apart.nwk" ftype="txt"/>
            <expand macro="assert_error" text="add &quot;Allow several tips of one taxon&quot;"/>
        </test>
    </tests>
    <help><![CDATA[
**What it does**

Finds the species tree that agrees with the greatest weight of the gene trees' quartets, which is
ASTRAL's criterion. If the gene trees are rooted, it can count rooted triplets. Under incomplete
lineage sorting either optimum converges on the true species tree.

@HELP_TOOLS@

@HELP_INPUTS@

For several individuals or gene copies of a species, give a table of their species, or a pattern
that finds the species in a tip's name: ``^([^_]+_[^_]+)_`` makes ``Avora_prima`` of
``Avora_prima_g12``. The tool decides whether such tips are individuals or paralogs, and says which.
Of gene families, only the quartets of speciations count, and the *table of gene duplications* shows
where the duplications happened. OrthoFinder's gene trees need no table or pattern, if their names
are still such as ``OG0000001_tree``.

Gene trees are weighted by their support values and lengths, and need no collapsing. Genes part before
their species do, so only *Calibrations* date a species tree.

**Reading the result**

- **Species tree.** A branch's label is its local posterior probability, from 0 to 1. With many genes
  it can be 1 although most of them conflict, so read it beside the pies. The table of branches adds
  the shares of the three quartets (``q1`` to ``q3``), the length in coalescent units, and
  ``polytomy_p``, which is small if the data reject a polytomy.
@HELP_TREE_OUTPUTS@

@HELP_CONFLICT@

@HELP_OUTLIERS@

@HELP_TAXONOMY@

@HELP_STUDY@
    ]]></help>
    <expand macro="citations">
        <citation type="doi">10.1093/bioinformatics/btu462</citation>
        <citation type="doi">10.1093/molbev/msw079</citation>
        <citation type="doi">10.3390/genes9030132</citation>
        <citation type="doi">10.1093/molbev/msac215</citation>
        <citation type="doi">10.1093/molbev/msaa139</citation>
        <citation type="doi">10.1093/sysbio/syab070</citation>
        <citation type="doi">10.1093/gbe/evaf200</citation>
        <citation type="doi">10.1093/sysbio/syab008</citation>
        <citation type="doi">10.1093/molbev/msaa106</citation>
    </expand>
</tool>
